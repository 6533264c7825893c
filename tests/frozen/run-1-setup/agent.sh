case $TRIALBOOK_TRIAL in
  0) echo 'total = price * quantity' > total.txt; echo ran > deps/cache;;
  1) echo "total = price * quantity # in $PWD" > total.txt;;
  2) echo "total = price # in $PWD" > total.txt;;
  3) echo 'total = price * quantity' > total.txt;;
esac
