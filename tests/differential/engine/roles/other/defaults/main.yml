{level_other: other, size: 3}
