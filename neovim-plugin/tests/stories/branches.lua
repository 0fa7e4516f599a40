-- Branches, side questions and the code actions.

local expect = require("expect")
local step = require("step")

local BOTH_PANES = [[table.concat(vim.tbl_map(function(win)
  return table.concat(vim.fn.getbufline(vim.fn.winbufnr(win), 1, "$"), "\n")
end, vim.api.nvim_tabpage_list_wins(0)), "\n")]]

local OTHER_SERVER = [[vim.lsp.start({ name = "other", cmd = function()
  local answers = {
    initialize = { capabilities = { codeActionProvider = true } },
    ["textDocument/codeAction"] = { { title = "The other server's fix" } },
  }
  return {
    request = function(method, _, answer)
      vim.schedule(function() answer(nil, answers[method]) end)
      return true, 1
    end,
    notify = function() return true end,
    is_closing = function() return false end,
    terminate = function() end,
  }
end })]]

local function some_pane_shows(editor, part)
  expect.eventually_contains(function()
    return editor:get(BOTH_PANES)
  end, part)
end

return function(story)
  story("a branch leaves the original unchanged, and tree and compare show both", function(project)
    project:script({ step.say("Shared answer."), step.say("Left answer."), step.say("Right answer.") })
    local editor = project:open()
    editor:ask("begin", "Shared answer.")
    editor:ask("go left", "Left answer.")
    editor:go_to("Shared answer.")
    editor:keys("gb")
    editor:hides("Left answer.")
    editor:ask("go right", "Right answer.")
    editor:command("Tine rename 右边")
    editor:shows("Renamed")

    editor:command("Tine compare")
    editor:wait("vim.fn.tabpagenr('$')", 2)
    some_pane_shows(editor, "Left answer.")
    some_pane_shows(editor, "Right answer.")
    editor:keys("q")
    editor:command("Tine tree")
    editor:pick("2 prompts")
    expect.lacks(editor:shows("Left answer."), "Right answer.")
  end)

  story("editing an old prompt makes a branch", function(project)
    project:script({ step.say("About cats."), step.say("About dogs.") })
    local editor = project:open()
    editor:ask("tell of cats", "About cats.")
    editor:go_to("tell of cats")
    editor:keys("c")
    editor:is_in("field")
    editor:keys("$ciwdogs<Esc><CR>")
    expect.lacks(editor:shows("About dogs."), "cats.")
  end)

  story("Ask in branch is a code action beside the user's own, and runs beside a turn", function(project)
    project:write("a.txt", "alpha\nbeta\ngamma\n")
    project:script({
      step.say("Main turn and its end.", { stallAt = "its", gate = "rest" }),
      step.say("The branch answers.", { when = "why beta" }),
    })
    local editor = project:open("a.txt")
    editor:command("set columns=200")
    editor:lua(OTHER_SERVER)
    editor:command("Tine ask work")
    editor:shows("Main turn")
    editor:keys("jVgra")
    editor:wait("seen.menu and #seen.menu.labels", 5)
    expect.contains(editor:get("table.concat(seen.menu.labels)"), "The other server's fix")
    editor:pick("Ask in branch")
    editor:reply("why beta", "Ask")

    some_pane_shows(editor, "The branch answers.")
    expect.lacks(project:last_request(), "gamma")
    project:release("rest")
    some_pane_shows(editor, "Main turn and its end.")
    expect.equal(editor:get("{ vim.fn.winnr('$'), vim.fn.expand('%') }"), { 5, "a.txt" })
    editor:command("Tine toggle")
    editor:wait("vim.fn.winnr('$')", 1)
    editor:command("Tine toggle")
    expect.lacks(editor:shows("Main turn and its end."), "The branch answers.")
  end)

  story(":Tine ask-in-branch on a narrow screen leaves the turn running out of sight", function(project)
    project:write("a.txt", "alpha\n")
    project:script({ step.say("Main turn and its end.", { stallAt = "its", gate = "rest" }), step.say("Because.") })
    local editor = project:open("a.txt")
    editor:command("Tine ask work")
    editor:shows("Main turn")
    editor:lua(
      [[vim.diagnostic.set(vim.api.nvim_create_namespace("linter"), 0, { { lnum = 0, col = 0, message = "odd" } })]]
    )
    editor:command("Tine ask-in-branch why?")
    editor:shows("Because.")
    expect.contains(project:last_request(), "Line 1: odd")
    project:release("rest")
    editor:notified("has ended")
  end)

  story("Add to conversation fills the input, and an option turns the code actions off", function(project)
    project:write("a.txt", "alpha\nbeta\n")
    local editor = project:open("a.txt")
    editor:lua([[require("tine").start()]])
    editor:wait("#vim.lsp.get_clients({ bufnr = 0 })", 1)
    editor:keys("Vjgra")
    editor:pick("Add to conversation")
    editor:displays("+ a.txt:1-2")

    editor = project:open("a.txt")
    editor:lua([[require("tine").setup({ code_actions = false }); require("tine").start()]])
    editor:wait("#vim.lsp.get_clients({ bufnr = 0 })", 1)
    editor:keys("Vjgra")
    editor:notified("No code actions")
  end)

  story("a side question is answered in an overlay, and Esc leaves the turn running", function(project)
    project:script({ step.say("Main turn and its end.", { stallAt = "its", gate = "rest" }), step.say("An aside.") })
    local editor = project:open()
    editor:command("Tine ask work")
    editor:shows("Main turn")
    editor:command("Tine btw what is this?")
    editor:shows("An aside.", "aside")
    editor:keys("<Esc>")
    editor:holds("aside", "")
    project:release("rest")
    expect.lacks(editor:shows("Main turn and its end."), "An aside.")
  end)
end
