"""The menus. Each module installs one group of commands in a window."""
