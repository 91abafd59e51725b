"""Where each number came from and where it goes, as data for views and exports to show."""
