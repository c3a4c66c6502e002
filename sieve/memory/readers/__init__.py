"""The built-in readers. Like a plug-in, each is a `file.Reader`; `read.readers` orders them."""
