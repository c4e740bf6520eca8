"""The Compare tab: how two partitions differ, how well each holds, and the pins."""
