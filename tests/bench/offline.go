package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
)

// hasNetwork reports whether any interface but loopback is up.
func hasNetwork() (bool, error) {
	interfaces, err := net.Interfaces()
	return slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp
	}), err
}

// rerunOffline fetches the peers, and then repeats this command line with no
// network. The peers are other projects' agents, which must not be able to call home.
func rerunOffline(cache string, peers []peer) error {
	self, err := os.Executable()
	for _, p := range peers {
		err = errors.Join(err, p.install(cache))
	}
	if err != nil {
		return err
	}
	cmd := exec.Command(".ci/offline", append([]string{self}, os.Args[1:]...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
