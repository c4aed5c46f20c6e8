"""Files as Kettle's steps name, read and write them."""
