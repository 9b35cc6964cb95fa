package main

func browse(*flags, []string) error { return nil }
