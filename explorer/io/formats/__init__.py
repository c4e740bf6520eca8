"""One reader for each format. A reader reports what a file holds, as a `Source`, and chooses nothing."""
