-- Reading a conversation, and the windows that it lives in.

local expect = require("expect")
local step = require("step")

local VIEW = [[vim.api.nvim_win_call(window_of("conversation"), vim.fn.winsaveview)]]

return function(story)
  story("an answer streams in while the user keeps typing in a file", function(project)
    project:script({
      step.say("你好， the **first** half and the second half.", { stallAt = "second", gate = "rest" }),
    })
    local editor = project:open("notes.txt")
    editor:command("Tine ask 说点什么")
    editor:shows("**first** half")
    editor:keys("istill typing")
    editor:holds("notes.txt", "still typing")
    expect.contains(editor:get("require('tine').status()"), "running")

    project:release("rest")
    editor:idle()
    editor:shows("## You\n说点什么\n\n## Tine\n你好， the **first** half and the second half.")
    editor:is_in("notes.txt")
    expect.equal(editor:get("vim.fn.mode()"), "i")
    expect.equal(editor:get("vim.bo[vim.fn.winbufnr(window_of('conversation'))].filetype"), "markdown")
  end)

  story("thinking and tool calls are folds, and a diff is highlighted", function(project)
    project:allow("Edit")
    project:write("a.txt", "old\n")
    local path = project:path("a.txt")
    project:script({
      step.read(path, { think = "Let me ponder." }),
      step.edit(path, "old", "new"),
      step.say("Changed."),
    })
    local editor = project:open()
    editor:ask("change it", "Changed.")
    local screen = editor:displays("Edit a.txt +1 −1 ▸")
    expect.lacks(screen, "ponder")
    expect.lacks(screen, "+new")

    editor:go_to("Edit a.txt")
    editor:keys("<CR>")
    editor:displays("+new")
    editor:go_to("+new")
    expect.equal(editor:get("vim.inspect_pos().extmarks[1].opts.hl_group"), "TineAdded")
  end)

  story("it follows the stream only while the cursor is at the end", function(project)
    local answer = step.numbered("line", 60) .. "middle\n" .. step.numbered("more", 60) .. "finished"
    project:script({ step.say(answer, { stallAt = "middle", gate = "rest" }), step.say(answer .. " again") })
    local editor = project:open()
    editor:command("Tine ask go")
    editor:displays("line 59")
    editor:go_to("line 5")
    editor:displays("line 5 ")
    local view = editor:get(VIEW)

    project:release("rest")
    editor:shows("finished")
    editor:idle()
    expect.equal(editor:get(VIEW), view)
    editor:ask("more", "finished again")
    editor:displays("finished again")
  end)

  story("]] and [[ move by message, gf opens a reference, and g? lists the keys", function(project)
    project:write("src/主 程序.c", step.numbered("code", 9))
    project:write("lib/a.c", step.numbered("code", 9))
    project:script({
      step.say("## Not a message\nSee `src/主 程序.c:7`,\n见lib/a.c:3处,\nand [this](lib/a.c#L5-L6)."),
    })
    local editor = project:open()
    editor:ask("where?", "and [this]")
    editor:go_to("## You")
    editor:keys("]]")
    editor:wait("vim.fn.getline('.')", "## Tine")
    editor:keys("]]")
    editor:wait("vim.fn.line('.') == vim.fn.line('$')", true)
    editor:keys("2[[")
    editor:wait("vim.fn.getline('.')", "## You")

    for reference, place in pairs({ ["程序"] = { "主 程序.c", 7 }, ["a.c:3"] = { "a.c", 3 }, this = { "a.c", 5 } }) do
      editor:go_to(reference)
      editor:keys("gf")
      editor:wait("{ vim.fn.expand('%:t'), vim.fn.line('.') }", place)
    end
    expect.equal(editor:get("vim.fn.winnr('$')"), 3)
    editor:go_to("## You")
    editor:keys("g?")
    editor:shows("Branch from here", "keys")
  end)

  story("older items load as the user scrolls up, and the view stays", function(project)
    project:write("a.txt", "text\n")
    local steps = {}
    for number = 1, 30 do
      steps[number] = step.read(project:path("a.txt"), { say = "Step " .. number .. "." })
      steps[number].calls = vim.fn["repeat"](steps[number].calls, 9)
    end
    project:script(vim.list_extend(steps, { step.say("All read.") }))
    project:run({ vim.env.TINE_BIN, "-p", "the very first prompt", "-n", "long" })
    local editor = project:open()
    editor:command("Tine resume long")
    local loaded = editor:shows("All read.")
    expect.lacks(loaded, "## You")
    editor:go_to("Step")
    local oldest = loaded:match("Step %d+%.")
    editor:displays(oldest)
    editor:shows(("Step %d."):format(oldest:match("%d+") - 2))
    expect.equal(editor:get("vim.fn.getline('.')"), oldest)
    expect.eventually_contains(function()
      editor:keys("gg")
      return editor:screen()
    end, "## You")
    editor:shows("## You\nthe very first prompt")
  end)

  story("hostile text stays text", function(project)
    local hostile = "%{execute('let g:ran = 1')}"
    local answer = "\27]0;title\7 nul\0here\r\nvim: set tabstop=13:\n````\nnever closed"
    project:script({ step.say(answer), step.say("Plain.") })
    local editor = project:open()
    editor:command("set columns=200")
    editor:ask("hello", "never closed")
    editor:command("Tine rename " .. hostile)
    editor:displays("%{execute(")
    editor:ask("again", "Plain.")

    editor:displays("^[]0;title^G nul^@here ")
    expect.equal(editor:get("vim.g.ran"), nil)
    editor:go_to("Plain.")
    expect.equal(editor:get("vim.bo.tabstop == 13"), false)
    editor:wait("vim.treesitter.get_parser():parse() and vim.treesitter.get_node():parent():type()", "paragraph")
  end)

  for _, commands in ipairs({
    { "Tine open", "wincmd t | only" },
    { "Tine open", "bwipeout" },
    { "Tine open", "wincmd k | bdelete" },
    { "Tine open", "wincmd k | edit other.txt" },
    { "Tine open", "quit" },
    { "Tine open tab", "tabclose" },
    { "Tine open float", "wincmd t" },
  }) do
    story((":%s after :%s, mid-turn, loses nothing"):format(commands[2], commands[1]), function(project)
      project:script({ step.say("Before and after.", { stallAt = "after", gate = "rest" }) })
      local editor = project:open("notes.txt")
      editor:command(commands[1])
      editor:keys("go<CR>a draft")
      editor:shows("Before")
      editor:command(commands[2])
      editor:wait("window_of('conversation') == nil and window_of('input') == nil", true)

      project:release("rest")
      editor:notified("has ended")
      editor:command("Tine toggle")
      editor:shows("Before and after.")
      editor:holds("input", "a draft")
    end)
  end

  story(":only in the pane fills the screen with it, and :q then quits", function(project)
    project:write("a.txt", "one\ntwo\n")
    project:script({ step.say("See a.txt:2.") })
    local editor = project:open()
    editor:ask("where?", "See a.txt:2.")
    editor:go_to("See")
    editor:command("only")
    editor:wait("{ vim.fn.winnr('$'), window_of('input') ~= nil, vim.fn.winwidth(0) }", { 2, true, 120 })
    editor:go_to("a.txt")
    editor:keys("gf")
    editor:wait("{ vim.fn.expand('%:t'), vim.fn.line('.'), vim.fn.winnr('$') }", { "a.txt", 2, 3 })

    editor:command("quit")
    editor:wait("vim.fn.winnr('$')", 2)
    editor:quit("quit")
  end)

  story("with no room for a split, the pane floats", function(project)
    local editor = project:open()
    editor:command("set winwidth=58 winminwidth=58 | vsplit")
    editor:ask("hello", "OK.")
    expect.equal(editor:get("vim.api.nvim_win_get_config(window_of('input')).relative"), "editor")
  end)

  story("the pane opens from another plugin's float, and moves to the tab page that asks for it", function(project)
    local editor = project:open()
    editor:lua([[vim.api.nvim_open_win(0, true, { relative = "editor", row = 1, col = 1, width = 9, height = 3 })]])
    editor:ask("hello", "OK.")
    editor:command("tabnew | Tine toggle")
    editor:wait("{ vim.fn.tabpagenr(), window_of('input') ~= nil, vim.fn.tabpagewinnr(1, '$') }", { 2, true, 2 })
    editor:shows("OK.")
  end)

  story("the status, the winbar and the autocommands tell how things stand", function(project)
    project:script({ step.bash("touch made"), step.say("Made.") })
    local editor = project:open()
    editor:lua([[vim.api.nvim_create_autocmd("User", { pattern = "Tine*", callback = function(event)
      seen[event.match] = event.data.status
    end })]])
    editor:command("set columns=200")
    editor:command("Tine new 名字")
    editor:displays("名字")
    editor:keys("go<CR>")
    editor:wait("{ seen.TineWaiting, seen.TineChanged }", { "waiting", "waiting" })
    editor:keys("<C-c>")
    editor:wait("seen.TineDone", "idle")
    editor:keys("<S-Tab>")
    local gauge = editor:get("require('tine').status()"):match("^Tine (%d.*)")
    editor:displays("acceptEdits · " .. gauge)
  end)
end
