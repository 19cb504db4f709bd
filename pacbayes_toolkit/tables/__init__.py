"""Reading tables from files as users save them."""
