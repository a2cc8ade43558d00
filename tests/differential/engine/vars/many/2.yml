{both: second}
