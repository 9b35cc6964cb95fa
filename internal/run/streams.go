package run

import (
	"io"
	"os"

	"rmqsniff/internal/locale"
)

var (
	charset = locale.CharsetOf(os.Getenv)
	// encoded is kept, because a character may be split between two writes.
	encoded   = charset.Writer(os.Stdout)
	keepsUTF8 bool
)

// Stdout returns standard output for printed results. It is in the locale's character set until KeepUTF8 is called.
// Packets and pages do not go through it.
func Stdout() io.Writer {
	if keepsUTF8 || charset != locale.GBK {
		return os.Stdout
	}
	return encoded
}

// KeepUTF8 is for a run whose results a program reads.
func KeepUTF8() { keepsUTF8 = true }

// Stderr returns standard error, in the locale's character set. Each call gives a writer for one goroutine.
func Stderr() io.Writer { return charset.Writer(os.Stderr) }

// Typed returns a filter or a key from the command line in UTF-8. It is not for the name of a file.
func Typed(argument string) string { return charset.Typed(argument) }
