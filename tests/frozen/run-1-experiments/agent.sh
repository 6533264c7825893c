grep -q hello rules.md && echo hello > out.txt
true
