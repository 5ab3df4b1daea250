// Loaded with --require: prints the process's peak resident memory in MB as it ends.
process.on('exit', () => console.log(`peak ${process.resourceUsage().maxRSS / 1024}`));
