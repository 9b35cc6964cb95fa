//go:build !(pcap && cgo)

package nic

import (
	"net"
	"net/netip"

	"rmqsniff/internal/prose"
)

func listInterfaces() ([]Interface, error) {
	links, err := net.Interfaces()
	if err != nil {
		return nil, prose.Errorf("list interfaces: %w", err)
	}
	interfaces := []Interface{{Name: anyInterface, Description: prose.Sprintf("all interfaces"), Up: true}}
	for _, link := range links {
		ifc := Interface{Name: link.Name, Up: link.Flags&net.FlagUp != 0}
		if link.Flags&net.FlagLoopback != 0 {
			ifc.Description = prose.Sprintf("loopback")
		}
		addrs, err := link.Addrs()
		if err != nil {
			return nil, prose.Errorf("list the addresses of %s: %w", link.Name, err)
		}
		for _, addr := range addrs {
			prefix, err := netip.ParsePrefix(addr.String())
			if err == nil {
				ifc.Addresses = append(ifc.Addresses, prefix.Addr())
			}
		}
		interfaces = append(interfaces, ifc)
	}
	return interfaces, nil
}
