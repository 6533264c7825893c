echo ran > deps/cache
case $TRIALBOOK_TRIAL in
  0) echo "total = price * quantity # in $PWD" > total.txt; chmod 600 total.txt; git add total.txt;;
  1) echo 'total = price + 1' > total.txt;;
esac
