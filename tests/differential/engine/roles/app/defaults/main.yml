{level_default: app}
