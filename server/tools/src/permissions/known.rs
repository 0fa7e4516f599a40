//! The programs that may run unasked, each with the options that Tine understands. Any other option asks.
//!
//! To add a program, add a line. [`options`](super::options) explains the lists. List no option that writes, starts a
//! program, follows links, or takes the names of files from a file.

use Operands::*;

/// What the words that are not options mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operands {
    /// It takes none.
    Nothing,
    /// They name no files.
    Text,
    /// Files that it lists or looks at, but does not read.
    Names,
    Files,
    /// A second file would be its output.
    OneFile,
    /// Formats that start with `+`. Any other operand would set the clock.
    DateFormats,
    /// Patterns, if it is told to list. Otherwise they would be names to create.
    ListPatterns,
    /// One of [`GIT_CONFIG_KEYS`]. A second operand would set it.
    ConfigKey,
    /// Files, or folders that it compares file by file.
    Compared,
    /// A pattern, then what to search.
    Grep,
    Ripgrep,
    /// A script, then files.
    Sed,
    Jq,
    /// These change the files that they name, and go ahead only in a mode that accepts edits.
    Created,
    Removed,
    Copied,
    Moved,
}

#[rustfmt::skip]
pub(super) const PROGRAMS: &[(&str, Operands, &str)] = &[
    ("base64", Files, "-d -w= --decode"),
    ("basename", Text, "-az -s="),
    ("cat", Files, "-AbeEnstTuv --number --show-all"),
    ("cksum", Files, ""),
    ("cmp", Files, "-bls -n= --silent --quiet"),
    ("column", Files, "-tx -s= -c="),
    ("comm", Files, "-123i"),
    ("cp", Copied, "-afnprRv --recursive --force"),
    ("cut", Files, "-ns -b= -c= -d= -f= --complement --delimiter= --fields= --characters= --output-delimiter="),
    ("date", DateFormats, "-uR -I=? --utc --iso-8601=?"),
    ("df", Names, "-hHikPT"),
    ("diff", Compared, "-abBciNpqrsuwy -U= -W= -x= --brief --color=? --unified=? --recursive --exclude= --side-by-side \
        --ignore-all-space --strip-trailing-cr --suppress-common-lines"),
    ("dirname", Text, ""),
    ("du", Names, "-abchkmsx -d= --max-depth= --exclude= --apparent-size --summarize --human-readable"),
    ("egrep", Grep, GREP),
    ("false", Text, ""),
    ("fgrep", Grep, GREP),
    ("file", Files, "-bi --brief --mime --mime-type --mime-encoding"),
    ("fold", Files, "-bs -w="),
    ("grep", Grep, GREP),
    ("head", Files, "-# -qv -c= -n= --bytes= --lines= --quiet"),
    ("hexdump", Files, "-bcCdvx -n= -s="),
    ("hostname", Nothing, "-s"),
    ("id", Text, "-gGnru"),
    ("jq", Jq, "-acCejMnrRsS --compact-output --raw-output --slurp --sort-keys --tab --indent="),
    ("ls", Names, "-1aAbBcCdfFgGhiklmnopqQrRsStuUvxX --all --almost-all --color=? --classify --directory --full-time \
        --group-directories-first --human-readable --ignore= --recursive --reverse --sort= --time-style="),
    ("md5sum", Files, "-b"),
    ("mkdir", Created, "-pv --parents"),
    ("mv", Moved, "-fnv --force"),
    ("nl", Files, "-b= -n= -s= -v= -w="),
    ("nproc", Nothing, "--all"),
    ("od", Files, "-abcdovx -A= -j= -N= -t="),
    ("paste", Files, "-s -d="),
    ("pwd", Nothing, "-LP"),
    ("readlink", Names, "-efmn"),
    ("realpath", Names, "-emqs"),
    ("rev", Files, ""),
    ("rg", Ripgrep, RIPGREP),
    ("rm", Removed, "-dfrRv --recursive --force"),
    ("rmdir", Removed, "-v"),
    ("sed", Sed, "-Enr -e= -i=? --quiet --regexp-extended --expression= --in-place=?"),
    ("seq", Text, "-# -w -s="),
    ("sha1sum", Files, "-b"),
    ("sha256sum", Files, "-b"),
    ("sha512sum", Files, "-b"),
    ("shasum", Files, "-b -a="),
    ("sleep", Text, ""),
    ("sort", Files, "-bcdfghMnrsuVz -k= -t= --key= --numeric-sort --reverse --unique --version-sort"),
    ("stat", Names, "-fLt -c= --format= --printf="),
    ("tac", Files, ""),
    ("tail", Files, "-# -fFqv -c= -n= --bytes= --lines= --follow=? --quiet"),
    ("touch", Created, "-acm"),
    ("tr", Text, "-cCds"),
    ("tree", Names, "-aCdDfFhinpst -I= -L= -P= --charset= --dirsfirst --du --filelimit= --gitignore --noreport --prune"),
    ("true", Text, ""),
    ("type", Text, "-apPt"),
    ("uname", Nothing, "-aimnoprsv"),
    ("uniq", OneFile, "-cdDiu -f= -s= --count"),
    ("wc", Files, "-clLmw --bytes --chars --lines --words"),
    ("which", Text, "-a"),
    ("whoami", Nothing, ""),
    ("xxd", OneFile, "-l= -s="),
];

const GREP: &str = "-# -abcEFGhHiIlLnoPqrRsvwxz -A= -B= -C= -e= -f< -m= --after-context= --before-context= \
    --binary-files= --color=? --colour=? --context=? --count --dereference-recursive --exclude= --exclude-dir= \
    --extended-regexp --file< --files-with-matches --files-without-match --fixed-strings --ignore-case --include= \
    --invert-match --line-buffered --line-number --line-regexp --max-count= --no-filename --no-messages --null \
    --only-matching --perl-regexp --quiet --recursive --regexp= --text --with-filename --word-regexp";

const RIPGREP: &str = "-.0abcFHiIlnNopPqsSuUvwx -A= -B= -C= -d= -e= -f< -g= -j= -m= -M= -r= -t= -T= --after-context= \
    --before-context= --case-sensitive --color= --column --context= --count --count-matches --file< --files \
    --files-with-matches --files-without-match --fixed-strings --glob= --heading --hidden --ignore-case --invert-match \
    --json --line-number --line-regexp --max-columns= --max-columns-preview --max-count= --max-depth= --max-filesize= \
    --multiline --multiline-dotall --no-config --no-filename --no-heading --no-ignore --no-ignore-vcs --no-line-number \
    --no-messages --null --only-matching --pcre2 --pretty --quiet --regexp= --replace= --smart-case --sort= --sortr= \
    --stats --text --trim --type= --type-not= --unrestricted --vimgrep --with-filename --word-regexp";

/// The words of `find`, after its folders, that stand alone.
pub(super) const FIND_WORDS: &str = "! ( ) -a -and -o -or -not -depth -empty -executable -false -ls -mount -print \
    -print0 -prune -quit -readable -true -writable -xdev";

/// Those that take a value.
pub(super) const FIND_TESTS: &str = "-amin -atime -cmin -ctime -group -iname -ipath -iregex -iwholename -links -lname \
    -maxdepth -mindepth -mmin -mtime -name -newermt -path -perm -printf -regex -regextype -size -type -user -wholename";

/// What `test` and `[` may ask about a file.
pub(super) const FILE_TESTS: &str = "-d -e -f -h -L -r -s -w -x";

/// Programs that may be asked for their version: the ways to ask, and the files by which a folder picks the program
/// that really runs. `yarn` and `pnpm` are missing because most projects that use them have such a file.
#[rustfmt::skip]
pub(super) const VERSIONS: &[(&str, &str, &str)] = &[
    ("bash", "--version", ""),
    ("cargo", "--version -V", "rust-toolchain rust-toolchain.toml"),
    ("cc", "--version", ""),
    ("clang", "--version", ""),
    ("cmake", "--version", ""),
    ("g++", "--version", ""),
    ("gcc", "--version", ""),
    ("git", "--version version", ""),
    ("go", "version", "go.mod go.work"),
    ("java", "--version -version", ".hotspotrc"),
    ("jq", "--version", ""),
    ("make", "--version", ""),
    ("node", "--version -v", ""),
    ("npm", "--version -v", ".npmrc"),
    ("perl", "--version -v", ""),
    ("python", "--version -V", ""),
    ("python3", "--version -V", ""),
    ("rg", "--version", ""),
    ("ruby", "--version -v", ""),
    ("rustc", "--version -V", "rust-toolchain rust-toolchain.toml"),
];

/// Git's commands. The first that fits is taken.
#[rustfmt::skip]
pub(super) const GIT: &[(&str, Operands, &[&str])] = &[
    ("blame", Files, &["-belnpstw -C=? -L= -M=? --date= --line-porcelain --porcelain"]),
    ("branch", ListPatterns, &["-arv --all --list --remotes --show-current --verbose", GIT_REFERENCES]),
    ("cat-file", Names, &["-epst"]),
    ("check-ignore", Names, &["-nqv --no-index --verbose"]),
    ("config get", ConfigKey, &["--all --bool --global --local --show-origin --show-scope"]),
    ("config", ConfigKey, &["--bool --get --get-all --global --local --show-origin --show-scope"]),
    ("count-objects", Nothing, &["-Hv"]),
    ("describe", Text, &["--abbrev=? --all --always --contains --exact-match --long --match= --tags"]),
    ("diff", Names, &[GIT_CHOICE, GIT_PATCH, GIT_SUMMARY, GIT_LOOKS]),
    ("diff-tree", Names, &[GIT_CHOICE, GIT_PATCH, GIT_SUMMARY, GIT_LOOKS]),
    ("for-each-ref", Text, &["--count=", GIT_REFERENCES]),
    ("grep", Grep, &["-# -acEFGhHiIlLnopPqvwWz -A= -B= -C= -e= -m= --break --cached --color=? --count --extended-regexp \
        --files-with-matches --fixed-strings --full-name --heading --ignore-case --line-number --name-only --no-color"]),
    ("log", Names, &[GIT_CHOICE, GIT_PATCH, GIT_SUMMARY, GIT_LOOKS]),
    ("ls-files", Names, &["-cdimostuvz --cached --deleted --directory --eol --error-unmatch --exclude-standard \
        --full-name --ignored --modified --others --stage --unmerged"]),
    ("ls-tree", Names, &["-dlrtz --full-name --full-tree --long --name-only"]),
    ("merge-base", Text, &["-a --all --fork-point --is-ancestor"]),
    ("reflog show", Names, &[GIT_CHOICE, GIT_LOOKS]),
    ("reflog", Nothing, &[GIT_CHOICE, GIT_LOOKS]),
    ("remote get-url", Text, &["--all --push"]),
    ("remote", Nothing, &["-v --verbose"]),
    ("rev-list", Names, &["--count", GIT_CHOICE, GIT_LOOKS]),
    ("rev-parse", Names, &["-q --abbrev-ref=? --absolute-git-dir --git-common-dir --git-dir --is-bare-repository \
        --is-inside-work-tree --is-shallow-repository --quiet --short=? --show-cdup --show-prefix --show-toplevel \
        --symbolic-full-name --verify"]),
    ("shortlog", Names, &["-ens --email --numbered --summary", GIT_CHOICE]),
    ("show", Names, &[GIT_CHOICE, GIT_PATCH, GIT_SUMMARY, GIT_LOOKS]),
    ("show-ref", Text, &["-dq --branches --head --heads --quiet --tags --verify"]),
    ("stash list", Nothing, &["-# -n=", GIT_LOOKS]),
    ("status", Names, &["-bsz -u=? --branch --ignored=? --long --no-renames --porcelain=? --short --show-stash \
        --untracked-files=?"]),
    ("tag", ListPatterns, &["-l -n=? --list", GIT_REFERENCES]),
    ("worktree list", Nothing, &["-v --porcelain"]),
];

/// Settings that hold no secret, as an address, a header or a command may. `*` is the name of a branch or a remote.
pub(super) const GIT_CONFIG_KEYS: &str = "branch.*.merge branch.*.rebase commit.gpgsign commit.template core.autocrlf \
    core.bare core.eol core.excludesfile core.filemode core.hookspath core.ignorecase core.sparsecheckout core.symlinks \
    fetch.prune gpg.format init.defaultbranch merge.conflictstyle merge.ff pull.ff pull.rebase push.autosetupremote \
    push.default rebase.autosquash rebase.autostash remote.*.fetch tag.gpgsign user.email user.name";

/// Options that choose commits and files.
pub(super) const GIT_CHOICE: &str = "-# -Eimr -C=? -G= -M=? -n= -S= --after= --all --all-match --ancestry-path --author= \
    --before= --branches=? --cached --cherry-pick --committer= --date-order --diff-filter= --find-renames=? \
    --first-parent --follow --full-history --grep= --invert-grep --left-right --max-count= --max-parents= --merge-base \
    --merges --no-merges --no-renames --regexp-ignore-case --remotes=? --reverse --root --simplify-by-decoration \
    --since= --skip= --staged --tags=? --topo-order --until=";

/// Options that make git print lines of files.
pub(super) const GIT_PATCH: &str =
    "-puW -U=? --cc --check --color-words=? --function-context --patch --unified=? --word-diff=?";

/// Options that make it print less than that.
pub(super) const GIT_SUMMARY: &str = "-s --compact-summary --dirstat=? --name-only --name-status --no-patch --numstat \
    --quiet --raw --shortstat --stat=? --summary";

const GIT_LOOKS: &str = "-bwz --abbrev=? --abbrev-commit --color=? --color-moved=? --date= --decorate=? --exit-code \
    --format=? --graph --histogram --ignore-all-space --ignore-blank-lines --ignore-cr-at-eol --ignore-space-at-eol \
    --ignore-space-change --minimal --no-color --no-commit-id --no-decorate --no-ext-diff --no-prefix --no-textconv \
    --oneline --parents --patience --pretty=? --relative-date";

const GIT_REFERENCES: &str = "--color=? --contains= --format= --merged= --no-color --no-merged= --points-at= --sort=";
