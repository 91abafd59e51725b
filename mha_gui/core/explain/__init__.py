"""Where each number came from and where it goes, as data for the window to show."""
