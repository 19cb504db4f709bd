"""All the guessing about text: its delimiter, titles, header, layout, columns and numbers."""
