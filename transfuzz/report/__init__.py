"""What people and programs read: the terminal, the HTML page, JUnit XML and Markdown."""
