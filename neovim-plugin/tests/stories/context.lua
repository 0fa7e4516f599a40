-- Seeing the context, and shrinking it.

local expect = require("expect")
local step = require("step")

local function read_big_file(project)
  project:write("big.txt", step.numbered("a line of the big file", 1500))
  project:script({ step.read(project:path("big.txt")), step.say("It is big."), step.say("Still here.") })
  local editor = project:open()
  editor:lua([[vim.api.nvim_create_autocmd("User", { pattern = "TineChanged", callback = function(event)
    seen.tokens = event.data.gauge and event.data.gauge.totalTokens
  end })]])
  editor:ask("read it", "It is big.")
  editor:ask("and now?", "Still here.")
  return editor
end

return function(story)
  story("compacting from the context view makes the gauge fall, and can be undone", function(project)
    local editor = read_big_file(project)
    local before = editor:get("seen.tokens")
    project:script({ step.say("The file was read.", { kind = "summary" }) })
    editor:command("Tine context")
    editor:shows("█", "context")
    editor:keys("C")
    editor:reply("the API", " ")
    editor:shows("The file was read.")
    editor:wait("seen.tokens < " .. before / 2, true)
    editor:idle()

    editor:go_to("The file was read.")
    editor:keys("u")
    editor:wait("seen.tokens > " .. before / 2, true)
  end)

  story("items are pinned and dropped in the context view and in the pane", function(project)
    local editor = read_big_file(project)
    editor:command("Tine context")
    editor:go_to("big.txt", "context")
    editor:keys("x")
    editor:shows("[dropped]", "context")
    editor:keys("q")
    editor:shows("Read big.txt (dropped)")
    editor:go_to("It is big.")
    editor:keys("p")
    editor:shows("It is big.\n(pinned)")
    editor:ask("again", "OK.")
    expect.lacks(project:last_request(), "a line of the big file")
  end)

  story("a tool's whole output opens as a document, and the todo list shows", function(project)
    project:write("big.txt", step.numbered("row", 1500))
    local todos = { { content = "读文件", status = "completed" }, { content = "Report", status = "in_progress" } }
    project:script({ step.read(project:path("big.txt")), step.call("TodoWrite", { todos = todos }), step.say("Read.") })
    local editor = project:open()
    editor:ask("read it", "Read.")
    editor:shows("☑ 读文件\n▶ Report")
    editor:go_to("Read big.txt")
    editor:keys("o")
    editor:wait("{ vim.fn.tabpagenr(), vim.fn.search('row 750', 'n') > 0 }", { 2, true })
  end)
end
