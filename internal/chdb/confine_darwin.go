//go:build !nochdb

package chdb

import "errors"

func confine(string) error { return errors.New("that needs Linux") }
