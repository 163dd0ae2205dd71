"""One module for each family of commands. Importing one registers its commands on the app."""
