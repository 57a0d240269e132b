// Package stats estimates rates and differences between them. Tasks that are
// trials of one case are not independent, so it treats them as a cluster.
package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Alpha is the share of intervals that may miss the true value: they are 95% intervals.
const Alpha = 0.05

// Count is a number of hits among N trials.
type Count struct {
	Hits int `json:"hits"`
	N    int `json:"n"`
}

// Add counts one trial.
func (c *Count) Add(hit bool) {
	c.N++
	if hit {
		c.Hits++
	}
}

// Rate is the share of hits. It is NaN without trials.
func (c Count) Rate() float64 { return float64(c.Hits) / float64(c.N) }

// Interval is a confidence interval.
type Interval struct{ Low, High float64 }

// Wilson returns the 95% score interval for independent trials. Without any it is 0 to 1.
func Wilson(c Count) Interval { return wilson(c, Alpha) }

func wilson(c Count, alpha float64) Interval {
	if c.N == 0 {
		return Interval{0, 1}
	}
	z, n, p := distuv.UnitNormal.Quantile(1-alpha/2), float64(c.N), c.Rate()
	centre := (p + z*z/(2*n)) / (1 + z*z/n)
	half := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / (1 + z*z/n)
	// Rounding must not put the rate outside its interval, nor the interval outside 0 to 1.
	return Interval{max(0, min(p, centre-half)), min(1, max(p, centre+half))}
}

// Sample is a rate over clusters of trials. The zero value is empty, and its
// size does not grow with what is added.
type Sample struct {
	Count
	Clusters int
	// Sums over the clusters, from which the variance follows.
	hitsSquared, hitsByTrials, trialsSquared float64
}

// AddCluster adds the trials of one case.
func (s *Sample) AddCluster(c Count) {
	if c.N == 0 {
		return
	}
	hits, n := float64(c.Hits), float64(c.N)
	s.Hits, s.N, s.Clusters = s.Hits+c.Hits, s.N+c.N, s.Clusters+1
	s.hitsSquared += hits * hits
	s.hitsByTrials += hits * n
	s.trialsSquared += n * n
}

// AddIndependent adds trials that belong to no case: each is a cluster of its own.
func (s *Sample) AddIndependent(c Count) {
	s.Hits, s.N, s.Clusters = s.Hits+c.Hits, s.N+c.N, s.Clusters+c.N
	s.hitsSquared += float64(c.Hits)
	s.hitsByTrials += float64(c.Hits)
	s.trialsSquared += float64(c.N)
}

// StandardError is the cluster-robust standard error of the rate. It needs two clusters.
func (s Sample) StandardError() float64 {
	p, g := s.Rate(), float64(s.Clusters)
	residuals := max(0, s.hitsSquared-2*p*s.hitsByTrials+p*p*s.trialsSquared)
	return math.Sqrt(g/(g-1)*residuals) / float64(s.N)
}

// Interval returns the 95% interval: Wilson's if the trials are independent,
// else Student's on the clustered standard error. There is none for an empty
// sample, or for several trials of a single case.
func (s Sample) Interval() (Interval, bool) {
	if !s.hasInterval() {
		return Interval{}, false
	}
	return s.interval(Alpha), true
}

func (s Sample) hasInterval() bool { return s.Clusters > 1 || s.N == 1 }

func (s Sample) interval(alpha float64) Interval {
	independent := wilson(s.Count, alpha)
	if s.Clusters == s.N {
		return independent
	}
	p := s.Rate()
	half := student(s.Clusters-1).Quantile(1-alpha/2) * s.StandardError()
	// The standard error is 0 when the cases agree. So the interval is never
	// narrower than for independent trials, and leaves room for the share of
	// cases, all failing or all passing, that this many could have missed.
	missed := wilson(Count{N: s.Clusters}, alpha).High
	return Interval{
		Low:  max(0, min(p-half, independent.Low, p*(1-missed))),
		High: min(1, max(p+half, independent.High, p+(1-p)*missed)),
	}
}

func student(degrees int) distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: float64(degrees)} }
