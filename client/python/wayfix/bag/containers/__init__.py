"""The kinds of file that bags come in, behind one interface."""
