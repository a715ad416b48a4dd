"""Services that every part shares: display, files, caches, threads, progress and limits."""
