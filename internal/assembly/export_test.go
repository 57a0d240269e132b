package assembly

// Held counts all that the assembler keeps in memory.
func (a *Assembler) Held() int {
	return len(a.traces) + len(a.tasks) + len(a.deliveries) + len(a.changed)
}
