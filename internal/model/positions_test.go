package model

import (
	"testing"
	"unsafe"
)

func TestIdlePlaceIsSmall(t *testing.T) {
	if unsafe.Sizeof(place{}) > 64 {
		t.Errorf("a place takes %d bytes", unsafe.Sizeof(place{}))
	}
}
