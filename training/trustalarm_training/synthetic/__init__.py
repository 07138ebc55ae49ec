"""Training chains made from real ones, or written here. None is ever tested on."""
