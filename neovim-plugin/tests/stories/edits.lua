-- Approvals, reviews, and Tine's changes to the user's buffers.

local expect = require("expect")
local step = require("step")

local LAYOUT = [[{ vim.fn.winlayout(), vim.fn.winrestcmd(), vim.tbl_map(function(win)
  return { vim.wo[win].diff, vim.api.nvim_win_get_buf(win) }
end, vim.api.nvim_tabpage_list_wins(0)) }]]

local function script_edit(project, name, old, new, more)
  local path = project:path(name)
  project:script({ step.read(path), step.edit(path, old, new, more), step.say("Turn over.") })
end

local function review(editor, name)
  editor:go_to("Review in diff mode")
  editor:keys("D")
  editor:wait("{ vim.fn.tabpagenr('$'), vim.wo.diff }", { 2, true })
  return editor:text("before/" .. name), editor:text("after/" .. name)
end

return function(story)
  story("an approved edit reaches buffer and disk as one undo step, unformatted", function(project)
    local before, after = step.numbered("old", 500), step.numbered("new", 500)
    project:write("a.txt", "top\n" .. before)
    script_edit(project, "a.txt", before, after)
    local editor = project:open("a.txt")
    editor:command("autocmd BufWritePre * call setline(1, 'formatted')")
    editor:keys("A typed<Esc>")
    editor:command("Tine open")
    editor:keys("renew<CR>")
    editor:displays("goes to the question")
    editor:keys("<CR>y")
    editor:shows("Turn over.")

    expect.equal(project:read("a.txt"), "top typed\n" .. after)
    expect.equal(editor:text("a.txt") .. "\n", "top typed\n" .. after)
    editor:command("wincmd t")
    editor:wait("vim.bo.modified", false)
    editor:keys("u")
    editor:holds("a.txt", vim.trim("top typed\n" .. before))
  end)

  for name, text in
    vim.spairs({
      ["CRLF and a BOM"] = "\239\187\191一\r\nold\r\n三\r\n",
      ["no last newline"] = "one\nold",
      ["Latin-1"] = "caf\233 old\n",
    })
  do
    story("an edit to an open file with " .. name .. " changes no other byte", function(project)
      project:allow("Edit")
      project:write("a.txt", text)
      script_edit(project, "a.txt", "old", "new")
      project:open("a.txt"):ask("renew", "Turn over.")
      expect.equal(project:read("a.txt"), (text:gsub("old", "new")))
    end)
  end

  story("typing just before an edit lands is kept", function(project)
    project:allow("Edit")
    project:write("a.txt", "one\nold\n")
    local path = project:path("a.txt")
    project:script({ step.read(path), step.edit(path, "old", "new", { gate = "edit" }) })
    script_edit(project, "a.txt", "old", "new")
    local editor = project:open("a.txt")
    editor:command("Tine ask renew")
    editor:shows("✓ Read")
    -- Neovim holds changes back for a moment. Here the moment is long enough to be sure of the race.
    editor:lua(
      [[vim.lsp.start({ name = "slow", flags = { debounce_text_changes = 60000 }, cmd = { "tine", "serve" } })]]
    )
    editor:wait("#vim.lsp.get_clients({ bufnr = 0 })", 2)
    editor:keys("Ozero<CR>half")
    editor:holds("a.txt", "zero\nhalf\none\nold")
    project:release("edit")
    editor:shows("Turn over.")
    expect.equal(editor:text("a.txt"), "zero\nhalf\none\nnew")
    editor:keys(" more<Esc>u")
    editor:holds("a.txt", "zero\nhalf\none\nnew")
  end)

  story("an edit reaches its buffer after the user has moved to another", function(project)
    project:allow("Edit")
    project:write("a.txt", "old\n" .. step.numbered("a", 30))
    project:write("b.txt", step.numbered("b", 30))
    script_edit(project, "a.txt", "old", "new", { gate = "edit" })
    local editor = project:open("a.txt")
    editor:command("20")
    editor:command("Tine ask renew")
    editor:shows("✓ Read")
    editor:command("split +9 b.txt")
    editor:is_in("b.txt")
    project:release("edit")
    editor:shows("Turn over.")

    editor:shows("new\na 1", "a.txt")
    expect.equal(
      editor:get("{ vim.fn.expand('%'), vim.fn.line('.'), vim.fn.line('.', window_of('a.txt')) }"),
      { "b.txt", 9, 20 }
    )
  end)

  story("an approval's keys answer only at the question, and a refusal takes a reason", function(project)
    project:script({ step.bash("touch made"), step.say("Turn over.") })
    local editor = project:open()
    editor:command("Tine ask make it")
    editor:command("Tine close")
    editor:notified("waits for you")
    editor:command("Tine open")
    editor:shows("? ")
    editor:go_to("make it")
    editor:keys("yy")
    editor:wait("vim.fn.getreg('0')", "make it\n")

    editor:keys("Gr")
    editor:reply("别动 use mkdir", "instead")
    editor:shows("Turn over.")
    expect.contains(project:last_request(), "别动 use mkdir")
    expect.equal(project:read("made"), nil)
    expect.equal(editor:get("vim.fn.maparg('y', 'n')"), "")
  end)

  story("a review leaves the user's diff and splits alone, and writing accepts nothing", function(project)
    project:write("a.txt", "old\n")
    project:write("b.txt", "other\n")
    script_edit(project, "a.txt", "old", "new")
    local editor = project:open("-d", "a.txt", "b.txt")
    editor:command("set columns=200 autowriteall")
    editor:command("Tine ask renew")
    editor:command("vertical 1resize 36")
    editor:shows("Review in diff mode")
    local layout = editor:get(LAYOUT)
    expect.equal({ review(editor, "a.txt") }, { "old", "new" })

    editor:command("silent! write | silent! wall")
    editor:keys("eyyq")
    editor:is_in("conversation")
    expect.equal(project:read("a.txt"), "old\n")
    review(editor, "a.txt")
    editor:keys("<CR>y")
    editor:shows("Turn over.")
    expect.equal(project:read("a.txt"), "new\n")
    -- The strip of changed files makes the input higher until they are kept.
    editor:displays("1 file changed")
    expect.lacks(editor:screen(), "1 of 1")
    editor:command("Tine keep-all")
    editor:wait(LAYOUT, layout)
  end)

  for name, commands in
    vim.spairs({
      ["only the pane"] = { "only" },
      ["only the pane and a file explorer"] = { "wincmd t | setlocal buftype=nofile winfixbuf filetype=explorer" },
    })
  do
    story("with " .. name .. " open, a new file is refused, proposed again and opened", function(project)
      local write = step.write(project:path("new.txt"), "fresh\n")
      project:script({ write, write, step.say("Turn over.") })
      local editor = project:open()
      editor:command("Tine open")
      editor:command(commands[1])
      editor:command("Tine ask create it")
      editor:shows("Review in diff mode")
      local buffers = editor:get("vim.api.nvim_list_bufs()")
      expect.equal({ review(editor, "new.txt") }, { "", "fresh" })
      editor:keys("<CR>n")
      editor:idle()
      editor:wait("vim.api.nvim_list_bufs()", buffers)
      expect.equal(project:read("new.txt"), nil)

      editor:command("Tine ask please do")
      review(editor, "new.txt")
      editor:keys("<CR>y")
      editor:shows("Turn over.")
      local windows = editor:get("vim.fn.winnr('$')")
      editor:go_to("✓ Write")
      editor:keys("gf")
      editor:holds("new.txt", "fresh")
      expect.equal(editor:get("vim.fn.winnr('$')"), windows + 1)
    end)
  end

  story("buffers reload after a shell command, and unsaved text survives", function(project)
    project:allow("Bash", "Edit")
    project:write("a.txt", "old\n")
    project:write("b.txt", "old\n")
    project:write("c.txt", "old\n")
    project:script({ step.bash("echo changed | tee a.txt b.txt c.txt") })
    script_edit(project, "b.txt", "typed", "lost")
    local editor = project:open("-o", "b.txt", "a.txt")
    editor:command("set noautoread | split c.txt | hide")
    editor:keys("A typed<Esc>")
    editor:ask("change both", "Turn over.")

    editor:holds("a.txt", "changed")
    editor:wait("vim.fn.getbufline('c.txt', 1)", { "changed" })
    editor:notified("b.txt changed on disk")
    expect.equal({ editor:text("b.txt"), project:read("b.txt") }, { "old typed", "changed\n" })
  end)

  story("a new buffer whose file a command creates is loaded with no prompt, unless it has typing", function(project)
    project:allow("Bash", "Edit")
    project:script({ step.bash("echo made | tee a.txt b.txt") })
    script_edit(project, "a.txt", "made", "edited")
    local editor = project:open("-o", "b.txt", "a.txt")
    editor:keys("ityped<Esc>")
    editor:ask("make both", "Turn over.")

    editor:holds("a.txt", "edited")
    editor:notified("b.txt changed on disk")
    expect.equal({ editor:text("b.txt"), project:read("a.txt") }, { "typed", "edited\n" })
  end)

  story("a review works from a floating pane, and survives :tabclose", function(project)
    project:write("a.txt", "old\n")
    script_edit(project, "a.txt", "old", "new")
    local editor = project:open()
    editor:command("Tine open float")
    editor:keys("renew<CR>")
    review(editor, "a.txt")
    editor:command("tabclose")
    review(editor, "a.txt")
    editor:keys("<CR>y")
    editor:shows("Turn over.")
    editor:is_in("conversation")
  end)

  story("a turn goes on while the command-line window is open", function(project)
    project:allow("Bash")
    project:write("a.txt", "old\n")
    project:script({ step.bash("echo changed > a.txt", { gate = "run" }), step.say("Turn over.") })
    local editor = project:open("a.txt")
    editor:command("Tine ask change it")
    editor:shows("## You")
    editor:keys("q:")
    editor:wait("vim.fn.getcmdwintype()", ":")
    project:release("run")
    editor:shows("Turn over.")
    editor:keys(":quit<CR>")
    editor:holds("a.txt", "changed")
  end)

  story("the editor's new diagnostics reach the model after an edit", function(project)
    project:allow("Edit")
    project:write("a.txt", "old\n")
    local path = project:path("a.txt")
    project:script({
      step.read(path),
      step.edit(path, "old", "new"),
      step.read(path, { gate = "told" }),
      step.say("Over."),
    })
    local editor = project:open("a.txt")
    editor:lua(
      [[vim.api.nvim_create_autocmd("LspNotify", { callback = function(event) seen[event.data.method] = true end })]]
    )
    editor:lua([[vim.api.nvim_buf_attach(0, false, { on_lines = vim.schedule_wrap(function(_, buf)
      vim.diagnostic.set(vim.api.nvim_create_namespace("linter"), buf, {
        { lnum = 0, col = 0, message = "new is undefined" },
        { lnum = 0, col = 0, message = "a mere hint", severity = vim.diagnostic.severity.HINT },
      })
    end) })]])
    editor:command("Tine ask renew")
    editor:wait("seen['tine/diagnostics']", true)
    project:release("told")
    editor:shows("Over.")
    expect.contains(project:last_request(), "a.txt:1: new is undefined")
    expect.lacks(project:last_request(), "a mere hint")
  end)
end
