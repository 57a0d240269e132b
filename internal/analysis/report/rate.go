package report

import (
	"slices"

	"github.com/tracewarden/tracewarden/internal/analysis/stats"
)

// Rate is a share with its 95% interval, clustered by case.
type Rate struct {
	// Value is nil if N is 0. The bounds are also nil for trials of one case only.
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
	N     int      `json:"n"`
	Hits  int      `json:"hits"`
	// Unknown counts those that are left out of N, for want of evidence.
	Unknown int `json:"unknown"`
}

// caseNumber stands for a case within one accumulator. It is 0 for a task with none.
type caseNumber int32

// counter gathers a Rate. Its numbers are narrow because a million tasks may each be a case.
type counter struct {
	caseless stats.Sample
	cases    map[caseNumber]struct{ hits, n int32 }
	unknown  int
}

// add counts tasks with one finding.
func (c *counter) add(number caseNumber, tasks int, f finding) {
	trials := stats.Count{N: tasks}
	if f == hit {
		trials.Hits = tasks
	}
	switch {
	case f == irrelevant:
	case f == unknown:
		c.unknown += tasks
	case number == 0:
		c.caseless.AddIndependent(trials)
	default:
		c.addTrials(number, trials)
	}
}

// addTrials adds all of one task's trials, such as its calls of a tool.
func (c *counter) addTrials(number caseNumber, trials stats.Count) {
	if number == 0 || trials.N == 0 {
		c.caseless.AddCluster(trials)
		return
	}
	if c.cases == nil {
		c.cases = map[caseNumber]struct{ hits, n int32 }{}
	}
	sum := c.cases[number]
	sum.hits += int32(trials.Hits)
	sum.n += int32(trials.N)
	c.cases[number] = sum
}

func (c *counter) of(number caseNumber) stats.Count {
	return stats.Count{Hits: int(c.cases[number].hits), N: int(c.cases[number].n)}
}

func (c *counter) sample() stats.Sample {
	sample := c.caseless
	for number := range c.cases {
		sample.AddCluster(c.of(number))
	}
	return sample
}

func (c *counter) rate() Rate {
	sample := c.sample()
	rate := Rate{N: sample.N, Hits: sample.Hits, Unknown: c.unknown}
	if sample.N > 0 {
		rate.Value = new(sample.Rate())
	}
	if interval, ok := sample.Interval(); ok {
		rate.Low, rate.High = &interval.Low, &interval.High
	}
	return rate
}

// Spread describes a figure over the N finished tasks that have it. It is all nil if N is 0.
type Spread struct {
	N    int      `json:"n"`
	Mean *float64 `json:"mean"`
	P50  *float64 `json:"p50"`
	P90  *float64 `json:"p90"`
	P95  *float64 `json:"p95"`
	P99  *float64 `json:"p99"`
}

// values gathers a Spread.
type values []float64

func (v *values) add(value *float64) {
	if value != nil {
		*v = append(*v, *value)
	}
}

// sum sorts first, so that rounding does not depend on the order of the tasks.
func (v values) sum() (sum float64) {
	slices.Sort(v)
	for _, value := range v {
		sum += value
	}
	return sum
}

func (v values) spread() Spread {
	if len(v) == 0 {
		return Spread{}
	}
	mean := v.sum() / float64(len(v))
	at := func(q float64) *float64 { return new(stats.Percentile(v, q)) }
	return Spread{N: len(v), Mean: &mean, P50: at(0.5), P90: at(0.9), P95: at(0.95), P99: at(0.99)}
}

// entry returns a map's value for a key, after making it if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	value := m[key]
	if value == nil {
		value = new(V)
		m[key] = value
	}
	return value
}
