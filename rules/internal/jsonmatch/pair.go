package jsonmatch

import "slices"

// Pair gives as many of the wanted things as it can a partner of their own
// among those on offer. It returns each one's partner, or -1.
func Pair(wanted, offered int, fits func(w, o int) bool) []int {
	partners, owners := slices.Repeat([]int{-1}, wanted), slices.Repeat([]int{-1}, offered)
	var tried map[int]bool
	var place func(w int) bool
	place = func(w int) bool {
		tried[w] = true
		// A free partner comes first. Failing that, another may give up its own.
		for _, free := range []bool{true, false} {
			for o, owner := range owners {
				if (owner < 0) == free && !tried[owner] && fits(w, o) && (free || place(owner)) {
					partners[w], owners[o] = o, w
					return true
				}
			}
		}
		return false
	}
	for w := range wanted {
		tried = map[int]bool{}
		place(w)
	}
	return partners
}

// PairInOrder is Pair for partners that must stand in the same order.
func PairInOrder(wanted, offered int, fits func(w, o int) bool) []int {
	// most[w][o] is the number of pairs that can be made from w and o onwards.
	most := make([][]int32, wanted+1)
	most[wanted] = make([]int32, offered+1)
	for w := wanted - 1; w >= 0; w-- {
		most[w] = make([]int32, offered+1)
		for o := offered - 1; o >= 0; o-- {
			if most[w][o] = max(most[w+1][o], most[w][o+1]); most[w][o] == most[w+1][o+1] && fits(w, o) {
				most[w][o]++
			}
		}
	}
	partners := slices.Repeat([]int{-1}, wanted)
	for w, o := 0, 0; w < wanted && o < offered; {
		switch {
		case fits(w, o):
			partners[w] = o
			w, o = w+1, o+1
		case most[w][o+1] >= most[w+1][o]:
			o++
		default:
			w++
		}
	}
	return partners
}
