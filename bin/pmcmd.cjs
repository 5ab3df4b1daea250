#!/usr/bin/env node
require('./launch.cjs').load('pmcmd');
