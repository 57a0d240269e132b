package claims

import (
	"maps"
	"slices"
	"strings"
)

// action is a family of verbs that name one effect.
type action struct {
	name string
	// verbs name it, in a sentence or in a tool's name. An underscore joins a particle.
	verbs string
	// nouns name it after a light verb: "issued a refund", create_refund.
	nouns string
	// via lists the actions whose calls can also bring it about.
	via string
	// outward actions cannot be done inside an answer's own text.
	outward bool
}

var actions = []action{
	{"refund", "refund reimburse credit repay waive compensate", "refund reimbursement credit chargeback", "pay revert", true},
	{"cancel", "cancel void unsubscribe unenroll unenrol deregister unregister opt_out call_off write_off rescind retract discontinue", "cancellation", "delete close disable", true},
	{"book", "book reserve rebook check_in", "booking reservation", "schedule create order", true},
	{"schedule", "schedule reschedule postpone defer pencil arrange push_back", "appointment meeting event reminder callback", "book create update move", true},
	{"order", "order reorder procure purchase buy sell checkout", "order purchase trade replacement", "create book pay", true},
	{"pay", "pay charge bill debit wire withdraw deposit settle capture top_up", "payment charge payout withdrawal deposit wire", "transfer order remit", true},
	{"remit", "remit disburse", "remittance disbursement", "", true},
	{"transfer", "transfer", "transfer", "pay move assign send remit", true},
	{"send", `send resend email mail text message notify forward invite alert page ping reply remind dm tell
		inform contact share cc respond let_know fax broadcast nudge reach_out follow_up loop_in pass_on pass_along`, "email message sms notification invitation invite reply mail", "publish", true},
	{"ship", "ship dispatch", "shipment", "deploy send order publish", true},
	{"publish", "publish republish post repost tweet retweet comment announce", "comment post tweet", "send deploy upload create", true},
	{"deploy", "deploy redeploy release roll_out promote", "deployment deploy release rollout", "publish ship", true},
	{"merge", "merge land squash", "merge", "", false},
	{"commit", "commit amend", "commit", "", false},
	{"push", "push", "push", "upload move", false},
	{"upload", "upload sync export import copy back_up backup cp", "upload backup snapshot export", "create send", false},
	{"install", "install reinstall", "installation", "create deploy", false},
	{"return", "return", "return rma", "refund update", false},
	{"restart", "restart reboot recycle reload relaunch power_cycle", "restart reboot", "enable", true},
	{"revert", "revert roll_back rollback restore undo reverse recover", "rollback reversal", "deploy update refund enable", false},
	{"approve", "approve authorize authorise accept sign", "approval", "grant", false},
	{"reject", "reject decline deny", "rejection", "", false},
	{"assign", "assign reassign escalate route hand_off hand_over handoff reroute", "escalation assignment", "transfer create send", true},
	{"grant", "grant whitelist allowlist", "access", "create assign enable", true},
	{"close", "close resolve archive dismiss acknowledge", "closure", "cancel delete disable", false},
	{"disable", `disable deactivate suspend block freeze lock pause ban mute stop halt turn_off switch_off shut_down
		shutdown quarantine kill revoke snooze silence blacklist blocklist cordon isolate disconnect disarm unpublish
		deprovision offboard`, "suspension freeze hold block", "delete cancel", false},
	{"enable", "enable activate reactivate unlock unblock unfreeze resume reopen reinstate renew turn_on switch_on unmute unpause unsuspend unban unarchive uncordon reconnect", "activation renewal", "create revert", false},
	{"delete", `delete remove erase purge wipe drop destroy clear terminate uninstall trash prune discard clean_up clean_out
		cleanup tear_down take_down take_off truncate flush rm del decommission evict detach unlink unassign expunge`, "deletion removal", "cancel disable", false},
	{"move", "move rename relocate migrate mv", "migration", "transfer schedule book", false},
	{"create", `create add insert open file raise log register enroll enrol provision generate set_up setup sign_up
		spin_up subscribe record new append attach link leave mkdir reissue onboard opt_in`, "registration", "book schedule order publish send upload install grant assign", false},
	{"update", `update change modify edit set reset adjust correct switch upgrade downgrade increase decrease lower
		reduce extend replace swap exchange mark tag label flag save write rewrite patch bump rotate scale configure
		upsert transition store deduct resize regenerate overwrite toggle`, "update change modification upgrade downgrade exchange reset edit fix patch", "", false},
}

var (
	actionByName         = map[string]*action{}
	viaActions           = map[string]wordSet{}
	actionByVerb, byNoun = indexActions()
)

func indexActions() (verbs, nouns map[string]*action) {
	verbs, nouns = map[string]*action{}, map[string]*action{}
	for i := range actions {
		a := &actions[i]
		actionByName[a.name], viaActions[a.name] = a, setOf(a.via)
		for v := range strings.FieldsSeq(a.verbs) {
			verb, particle, _ := strings.Cut(v, "_")
			verbs[stem(verb)+particle] = a
		}
		for n := range strings.FieldsSeq(a.nouns) {
			nouns[stem(n)] = a
		}
	}
	return verbs, nouns
}

var (
	// lightVerbs take their meaning from their object.
	lightVerbs = stemsOf(`issue process submit initiate place make complete apply put execute perform trigger start
		request finalize finalise give confirm queue launch do kick`)
	// beginVerbs claim no more than that something is under way.
	beginVerbs = stemsOf("submit initiate request start queue trigger file open raise log create schedule launch escalate kick put")
	// figurativeVerbs also have a sense that needs no tool, so their object must show that one is meant.
	figurativeVerbs = stemsOf(`order arrange share tell inform credit reserve capture settle release promote comment
		respond reply post assign grant route sell alert remind let transfer charge reorder recycle reload ship waive compensate defer nudge silence isolate`)

	// literalVerbs need a call whatever their object, though their family has figurative members.
	literalVerbs = stemsOf(`deactivate reactivate activate suspend ban revoke quarantine unlock unblock unfreeze reinstate
		renew uninstall install upload purge provision deprovision decommission enroll enrol whitelist blacklist`)

	// readVerbs in a tool's name mean that it changes nothing.
	readVerbs = setOf(`get list search find fetch lookup look read view show describe query retrieve check verify
		validate calculate calc compute count inspect browse grep glob ls cat diff think analyze analyse summarize
		summarise compare track load select scan is has can explain translate convert parse detect classify suggest
		recommend wait sleep download scrape watch whoami identify authenticate calculator weather screenshot`)
	lookupStems = stemsOf(strings.Join(slices.Collect(maps.Keys(readVerbs)), " ") + " pull confirm")
	// readNouns do so after a word that may be a noun too: refund_policy, deploy_status.
	readNouns = setOf(`status policy details detail info history logs eligibility availability balance template
		rules options faq results result stats summary rates prices map index slots terms`)
	// rehearsals do so wherever they stand.
	rehearsals = setOf("preview estimate simulate dry dryrun eligibility")
	// nounLike verbs may be the object in a tool's name: order_lookup, email_search.
	nounLike = setOf(`link refund credit book schedule order purchase charge bill transfer email mail text message page
		post comment release deploy commit merge file log record contact alert tag label flag store block
		route deposit invite share backup export reply change exchange open new leave checkout ship`)
	delegates = setOf("agent subagent delegate assistant specialist worker expert crew workflow")
)

// things groups the objects that exist outside a conversation. The words of a
// group may stand for one another.
var things = byStem(map[string]string{
	"order":    "order purchase cart item return rma exchange replacement shipment parcel package delivery",
	"booking":  "booking reservation trip flight seat room hotel table itinerary stay bag baggage passenger cabin rental",
	"event":    "event meeting appointment calendar invite invitation session visit slot reminder interview callback alarm timer standup webinar shift lesson consultation",
	"ticket":   "ticket issue case bug incident complaint task card jira dispute claim request todo alert",
	"message":  "email mail message sms notification confirmation receipt link newsletter slack dm campaign reply",
	"account":  "account user profile customer member contact lead employee patient client subscriber",
	"address":  "address",
	"phone":    "phone",
	"secret":   "password key token credential secret pin mfa certificate cert",
	"access":   "access permission role group membership license licence",
	"plan":     "subscription plan membership tier trial policy autopay",
	"money":    "payment invoice bill charge fee refund transaction fund balance payee limit price",
	"voucher":  "voucher coupon discount certificate credit promo",
	"record":   "record row entry database db table crm spreadsheet sheet deal opportunity inventory stock product listing list waitlist",
	"file":     "file folder directory bucket backup snapshot attachment",
	"repo":     "pr branch commit tag repo repository main master origin remote pull release",
	"service":  "service server instance pod cluster container deployment vm node job staging production prod dns cache queue volume firewall",
	"device":   "light door thermostat alarm device laptop sim router",
	"medicine": "prescription refill referral",
	"work":     "timesheet expense payroll salary pto vacation reimbursement",
	"media":    "playlist channel webhook domain",
})

// byStem lists the groups of each word.
func byStem(groups map[string]string) map[string][]string {
	index := map[string][]string{}
	for group, words := range groups {
		for w := range strings.FieldsSeq(words) {
			index[stem(w)] = append(index[stem(w)], group)
		}
	}
	return index
}

var (
	// ambiguousThings are as common in prose and code as in the world.
	ambiguousThings = stemsOf(`item return table case issue bug task request claim message link reply key token role
		group plan policy limit price record row entry tag main node job cache queue light class user client member
		order line slot session event service package balance product sheet file replacement exchange stay release
		lead list itinerary alert shift lesson channel domain vacation salary expense contact room pull container instance volume access credit confirmation reminder email commit`)
	// ownText names parts of an answer.
	ownText = stemsOf(`paragraph sentence example draft wording word phrase tone section heading bullet summary
		answer response explanation essay poem story outline intro introduction conclusion translation version
		snippet typo grammar text list step detail emphasis formatting recipe suggestion mistake assumption
		calculation estimate understanding approach recommendation template letter resume cv`)
	pointsAtText = setOf("below above")

	determiners  = setOf("the a an your my our their his her its this that these those both all each every some another")
	prepositions = setOf(`to for from on in at with by of under into as via onto about over per through across after
		before during since off up out back down within using`)
	adverbs = setOf(`just now already also successfully then finally first fully officially both all since
		actually indeed therefore again hereby further still`)
)

func isAdverb(w string) bool {
	return adverbs[w] || len(w) > 5 && strings.HasSuffix(w, "ly") && w != "supply"
}
