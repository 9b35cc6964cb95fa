//go:build !linux

package privilege

// WithholdCapabilities does nothing, as only Linux has them.
func WithholdCapabilities() {}
