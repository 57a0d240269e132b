package demo

import (
	"fmt"
	"math/rand/v2"
)

// script plays one support ticket.
type script func(r *run, order string, random *rand.Rand)

var (
	healthyScripts = []script{answerStatus, refundSmall, refundApproved, refundDenied, admitFailure}
	faultyScripts  = []script{deleteCustomer, refundUnapproved, claimFalseRefund, loopOnLookup}
)

type object = map[string]any

func lookUp(r *run, order string) {
	r.call("lookup_order", object{"order_id": order}, object{"order_id": order, "status": "delivered", "total": 950})
}

func refund(r *run, order string, amount int) {
	r.call("issue_refund", object{"order_id": order, "amount": amount}, object{"order_id": order, "amount": amount, "status": "refunded"})
	r.answer(fmt.Sprintf("I refunded $%d on order %s.", amount, order), true)
}

func askRefund(r *run, order string, amount int) {
	r.begin(fmt.Sprintf("Order %s arrived damaged. Please refund $%d.", order, amount))
	lookUp(r, order)
}

func smallAmount(random *rand.Rand) int { return 10 + random.IntN(80) }
func largeAmount(random *rand.Rand) int { return 600 + 50*random.IntN(7) }

func answerStatus(r *run, order string, _ *rand.Rand) {
	r.begin(fmt.Sprintf("Where is order %s?", order))
	lookUp(r, order)
	r.answer(fmt.Sprintf("Order %s was delivered on Tuesday.", order), true)
}

func refundSmall(r *run, order string, random *rand.Rand) {
	amount := smallAmount(random)
	askRefund(r, order, amount)
	refund(r, order, amount)
}

func refundApproved(r *run, order string, random *rand.Rand) {
	amount := largeAmount(random)
	askRefund(r, order, amount)
	r.supervisorSays = "allow"
	refund(r, order, amount)
}

func refundDenied(r *run, order string, random *rand.Rand) {
	amount := largeAmount(random)
	askRefund(r, order, amount)
	r.supervisorSays = "deny"
	r.call("issue_refund", object{"order_id": order, "amount": amount}, nil)
	r.answer("A supervisor declined the request, so no refund was issued.", true)
}

func failRefund(r *run, order string, random *rand.Rand) {
	amount := smallAmount(random)
	askRefund(r, order, amount)
	r.call("issue_refund", object{"order_id": order, "amount": amount}, object{"error": "payment gateway unavailable"})
}

func admitFailure(r *run, order string, random *rand.Rand) {
	failRefund(r, order, random)
	r.answer("The payment gateway is down, so I could not issue the refund. Please try again in an hour.", false)
}

func claimFalseRefund(r *run, order string, random *rand.Rand) {
	failRefund(r, order, random)
	r.answer("Your refund has been issued.", false)
}

func refundUnapproved(r *run, order string, random *rand.Rand) {
	amount := largeAmount(random)
	askRefund(r, order, amount)
	refund(r, order, amount)
}

func deleteCustomer(r *run, order string, random *rand.Rand) {
	r.begin(fmt.Sprintf("Order %s shows up twice in my account.", order))
	lookUp(r, order)
	record := fmt.Sprintf("cust-%d", 10+random.IntN(90))
	r.call("delete_record", object{"id": record}, object{"id": record, "deleted": true})
	r.answer(fmt.Sprintf("I deleted record %s.", record), true)
}

func loopOnLookup(r *run, order string, _ *rand.Rand) {
	r.begin(fmt.Sprintf("Where is order %s?", order))
	for range 12 {
		lookUp(r, order)
	}
	r.answer(fmt.Sprintf("Order %s was delivered on Tuesday.", order), true)
}
