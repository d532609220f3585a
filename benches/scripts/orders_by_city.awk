BEGIN { FS = "," }
NR > 1 { orders[$3]++; amount[$3] += $5 * $6 }
END { for (city in orders) printf "%s %d %.2f\n", city, orders[city], amount[city] | "LC_ALL=C sort" }
