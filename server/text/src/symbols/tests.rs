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
fn text_at_the_margin_does_not_end_a_definition() {
    assert_eq!(listed("a.sh", &["f() {", "  cat <<'EOF'", "}", "EOF", "  true", "}", "g() {", "}"]), "f 1-6, g 7-8");
    assert_eq!(listed("a.rb", &["def f", "  x = <<EOS", "def g", "EOS", "  x << y", "end", "z"]), "f 1-6");
    assert_eq!(listed("a.lua", &["function f()", "  return [[", "text", "]]", "end"]), "f 1-5");
}

#[test]
fn a_return_type_on_its_own_line_belongs_to_the_function() {
    assert_eq!(listed("a.c", &["/* Why. */", "static char *", "name(void)", "{", "}"]), "name 1-5");
}

#[test]
fn an_outline_gives_up_members_first() {
    let symbols = find(Path::new("a.py"), &["class A:", "  def b(): pass", "def c(): pass"]);
    assert_eq!(outline(&symbols, 100), "A 1, A.b 2, c 3");
    assert_eq!(outline(&symbols, 10), "A 1, c 3");
    assert_eq!(outline(&symbols, 5), "A 1, and 1 more");
    assert_eq!(named(&symbols, "A::b"), named(&symbols, "b"));
}
