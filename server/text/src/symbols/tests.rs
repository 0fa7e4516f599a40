use super::*;

fn listed(file: &str, lines: &[&str]) -> String {
    find(Path::new(file), lines).iter().map(Symbol::to_string).collect::<Vec<_>>().join(", ")
}

#[test]
fn python_goes_by_indentation() {
    let lines = [
        "class A:",
        "    # Why.",
        "    @option(",
        "        'x(',",
        "    )",
        "    def run(",
        "        self,",
        "    ):",
        "        return '''",
        "def not_one():",
        "'''",
        "",
        "LIMIT = 3",
    ];
    assert_eq!(listed("a.py", &lines), "A 1-11, A.run 2-11, LIMIT 13-13");
    assert_eq!(listed("a.md", &lines), "");
}

#[test]
fn rust_goes_by_brackets() {
    let lines = [
        "impl<'a> Show for Item<'a> {",
        "    /// Shows it.",
        "    #[inline]",
        "    pub(crate) fn show<T>(&'a self)",
        "    where",
        "        T: Copy,",
        "    {",
        "        if ready() { print('}', \"}\") } // }",
        "    }",
        "}",
    ];
    assert_eq!(listed("a.rs", &lines), "Item 1-10, Item.show 2-9");
}

#[test]
fn other_languages_need_no_rules_of_their_own() {
    let script = ["export class A {", "  async get(id): Item {", "    each(x, () => {", "    });", "  }", "}"];
    assert_eq!(listed("a.ts", &script), "A 1-6, A.get 2-5");
    assert_eq!(listed("a.js", &["/**", " * {", " */", "const f = () => {", "};"]), "f 1-5");
    assert_eq!(listed("a.go", &["func (s *Server) Run() error {", "\treturn nil", "}"]), "Server.Run 1-3");
    assert_eq!(listed("a.c", &["static struct a *make(void)", "{", "out:", "\treturn f(1);", "}"]), "make 1-5");
    assert_eq!(listed("a.rb", &["class A", "  def self.b", "    1", "  end", "end"]), "A 1-5, A.b 2-4");
}

#[test]
fn an_outline_gives_up_members_first() {
    let symbols = find(Path::new("a.py"), &["class A:", "  def b(): pass", "def c(): pass"]);
    assert_eq!(outline(&symbols, 100), "A 1, A.b 2, c 3");
    assert_eq!(outline(&symbols, 10), "A 1, c 3");
    assert_eq!(outline(&symbols, 5), "A 1, and 1 more");
    assert_eq!(named(&symbols, "A::b"), named(&symbols, "b"));
}
