// Package gateway holds, under cmd, the parts of the stock contrib Collector that
// deploy/collector/gateway.yaml names. They bring in the Kubernetes and AWS clients
// and take minutes to compile, so they are behind the build tag "gateway".
package gateway
