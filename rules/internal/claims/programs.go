package claims

// checkKind is a set of kinds of check.
type checkKind uint8

const (
	checkTests checkKind = 1 << iota
	checkBuild
	checkLint
	checkTypes
	checkAny // "CI", "all checks": no kind in particular

	checkEvery = checkTests | checkBuild | checkLint | checkTypes
)

var checkNames = map[checkKind]string{
	checkTests: "test run", checkBuild: "build", checkLint: "lint run", checkTypes: "type check", checkAny: "check",
}

// checkPrograms are named for the one kind of check that they run.
var checkPrograms = map[checkKind]string{
	checkTests: `pytest py.test unittest nosetests jest vitest mocha ava karma jasmine rspec minitest phpunit pest ctest
		tox nox playwright cypress nextest gotestsum ginkgo bats behave cucumber junit runtests doctest doctests prove
		exunit xunit nunit mstest testng xctest gtest googletest testthat scalatest qunit busted nose2 testcafe wdio newman`,
	checkBuild: "gcc g++ cc clang clang++ javac rustc kotlinc swiftc msbuild xcodebuild ninja webpack esbuild rollup py_compile compileall",
	checkLint: `eslint ruff flake8 pylint rubocop clippy golangci-lint golangci staticcheck shellcheck stylelint biome
		oxlint hadolint yamllint markdownlint tflint ktlint detekt swiftlint phpcs credo checkstyle pycodestyle pyflakes
		vet sqlfluff actionlint clang-tidy cppcheck luacheck standardrb pmd spotbugs jshint tslint ansible-lint cfn-lint
		pydocstyle lintr hlint golint`,
	checkTypes: "mypy pyright basedpyright tsc vue-tsc pyre pytype phpstan psalm sorbet srb dialyzer",
}

// checkNouns name a kind of check in a sentence, a tool's name or a command.
var checkNouns = func() map[string]checkKind {
	nouns := byWord(map[checkKind]string{
		checkTests: "test tests spec specs suite suites testsuite testcases e2e unittests",
		checkBuild: "build rebuild compile compilation compiler assemble",
		checkLint:  "lint linter linters linting lints analyzer analyser",
		checkTypes: "typecheck typechecks typechecker typechecking type-check type-checks type-checker type-checking checktypes",
		checkAny:   "ci checks pre-commit precommit",
	})
	for program, kind := range byWord(checkPrograms) {
		if program != "cc" && program != "prove" && program != "behave" && program != "pest" && program != "ava" {
			nouns[program] = kind
		}
	}
	return nouns
}()

var (
	programChecks = byWord(checkPrograms)
	shells        = setOf("bash sh zsh dash /bin/bash /bin/sh")
	interpreters  = setOf("python node ruby perl php deno tsx ts-node rscript java lua")
	// wrappers run the command that follows them, and launchers do so after "run" or "exec".
	wrappers  = setOf("sudo time timeout env nice nohup xargs npx bunx uvx pnpx xvfb-run command exec stdbuf")
	launchers = setOf("uv poetry pipenv pdm hatch bundle conda pnpm yarn coverage rye")
	// runners take the name of a task: make lint, npm run build.
	runners = setOf(`make npm yarn pnpm bun just task rake gradle gradlew mvn mvnw sbt mix cargo go dotnet swift bazel
		composer nx turbo elm dune forge crystal nim gleam cross ng scons meson buck pants flutter dart stack cabal zig lein cmake deno`)
	// compilers build, and so check types, before they test.
	compilers = setOf("go cargo gradle gradlew mvn mvnw sbt dotnet swift bazel stack cabal zig mix xcodebuild flutter")
	// umbrellaTasks may run any check.
	umbrellaTasks   = setOf("check verify validate ci all qa presubmit precommit")
	dependencyTasks = setOf("add remove upgrade update")
	formatters      = setOf("black isort prettier gofmt goimports rustfmt clang-format autopep8 yapf fmt format")

	silentPrograms = setOf("echo printf cd pushd popd export set unset source . true false : sleep pwd exit test [ which type clear read")
	readPrograms   = setOf(`cat ls head tail grep egrep rg ag find fd wc less more tree stat file diff cmp sort uniq cut tr
		awk sed jq yq nl du df ps top date whoami uname printenv basename dirname realpath dig nslookup ping
		journalctl netstat ss lsof free uptime id hostname column xxd od md5sum sha256sum man tee`)
	// noRunFlags turn a command into a listing or a rehearsal.
	noRunFlags = setOf(`--help --version --collect-only --co --list --listTests --list-tests -list --dry-run --dryrun
		--no-run --fixtures --showConfig --print-config --init --what-if`)
	skipTestFlags = setOf("-DskipTests -DskipTests=true -Dmaven.test.skip=true -x")
	sqlClients    = setOf("psql mysql sqlite3 mariadb duckdb clickhouse-client sqlcmd")
	mailers       = setOf("mail mailx sendmail mutt msmtp")
)

// commandActions lists the commands whose words do not say what they do.
// "edit" marks those that change the work tree, and "read" those that change nothing.
var commandActions = map[string]string{
	"rm": "delete edit", "rmdir": "delete", "unlink": "delete edit", "shred": "delete edit",
	"mv": "move edit", "cp": "upload create edit", "touch": "create", "mkdir": "create", "ln": "create",
	"chmod": "update", "chown": "update", "patch": "update edit", "apply_patch": "update edit",
	"tar": "upload create close", "zip": "upload create close", "scp": "upload deploy", "rsync": "upload deploy",
	"pg_dump": "upload create", "mysqldump": "upload create", "crontab": "schedule update", "pkill": "disable",
	"useradd": "create", "userdel": "delete", "usermod": "update grant",

	"git add": "read", "git log": "read", "git status": "read", "git blame": "read", "git rev-parse": "read",
	"git remote": "read", "git config": "read", "git branch": "create delete", "git tag": "create update deploy",
	"git commit": "commit", "git push": "push publish delete", "git merge": "merge edit", "git rebase": "update edit",
	"git pull": "update merge edit", "git apply": "update edit", "git cherry-pick": "commit edit",
	"git checkout": "revert create edit", "git switch": "create update edit", "git restore": "revert edit",
	"git reset": "revert edit", "git revert": "revert commit edit", "git stash": "revert edit",
	"git rm": "delete edit", "git mv": "move edit", "git clean": "delete", "git clone": "upload create",

	"kubectl apply": "deploy create update", "kubectl set": "deploy update", "kubectl logs": "read", "kubectl top": "read",
	"helm upgrade": "deploy update", "helm install": "deploy install", "terraform apply": "deploy create update delete",
	"terraform plan": "read", "terraform init": "read", "pulumi up": "deploy create update delete",
	"docker ps": "read", "docker images": "read", "docker push": "push publish", "docker run": "enable deploy create",
	"systemctl start": "enable restart", "npm i": "install", "npm ci": "install", "npm version": "update",
	"go get": "install update edit", "pip freeze": "read",
}
