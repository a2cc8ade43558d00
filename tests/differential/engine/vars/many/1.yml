{one: 1, both: first}
