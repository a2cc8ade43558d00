{level_default: base, level_base_default: base, level_all: default}
