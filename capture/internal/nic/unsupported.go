//go:build !linux && !(darwin && cgo) && !(windows && amd64)

package nic

import (
	"runtime"

	"rmqsniff/internal/prose"
)

// Method says how this build captures.
const Method = prose.Format("none; pipe tcpdump or dumpcap into -r -")

var errCannotCapture = prose.Errorf("this build (%s/%s) cannot capture from an interface; use a pipe: `tcpdump -i NAME -U -w - | rmqsniff -r -` or `dumpcap -i NAME -w - | rmqsniff -r -`", runtime.GOOS, runtime.GOARCH)

func open(Config) (Handle, error) { return nil, errCannotCapture }

func listInterfaces() ([]Interface, error) { return nil, errCannotCapture }
