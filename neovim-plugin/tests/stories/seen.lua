-- An approval is for exactly what was seen, and a prompt is sent only as the user last left it.

local expect = require("expect")
local step = require("step")

return function(story)
  for _, key in ipairs({ "y", "<CR>" }) do
    story(key .. " held down answers only one approval", function(project)
      project:write("precious.txt", "keep")
      local calls = { step.bash("touch x").calls[1], step.bash("rm precious.txt # \226\128\174").calls[1] }
      project:script({ { calls = calls } })
      local editor = project:open()
      editor:command("Tine ask go")
      editor:go_to("Allow once")
      -- The key comes again as soon as the next approval is drawn, with the cursor on its first choice.
      editor:lua(
        [[local key = vim.keycode(...)
          local function again()
            if vim.fn.search("invisible characters", "nw") == 0 then return vim.defer_fn(again, 10) end
            vim.fn.search("Allow once", "cw")
            vim.api.nvim_feedkeys(key, "t", false)
          end
          again()]],
        key
      )
      editor:keys(key)
      editor:notified("too soon")
      editor:displays("⟨U+202E⟩")
      editor:keys("n")
      editor:shows("(denied)")
      expect.equal({ project:read("x"), project:read("precious.txt") }, { "", "keep" })
    end)
  end

  story("a queued prompt waits during an edit and after a stop", function(project)
    project:script({
      step.say("First answer.", { stallAt = "answer", gate = "first" }),
      step.say("Half of it", { stallAt = "of" }),
      step.say("Pushed."),
    })
    local editor = project:open()
    editor:command("Tine ask one")
    editor:shows("First")
    editor:command("Tine ask two")
    editor:go_to("Queued: two")
    editor:keys("c")
    editor:holds("field", "two")
    project:release("first")
    editor:shows("First answer.")
    editor:idle()
    editor:shows("Being edited: two")
    editor:keys("q")
    editor:shows("Half")

    editor:command("Tine ask commit and push")
    editor:shows("Queued: commit and push")
    editor:command("Tine stop")
    editor:idle()
    editor:go_to("Not sent: commit and push")
    editor:keys("gs")
    editor:shows("Pushed.")
  end)

  local function edit_plan(project)
    project:script({ step.call("ExitPlanMode", { plan = "Drop the table" }), step.say("Carried out.") })
    local editor = project:open()
    editor:command("Tine open")
    editor:keys("/plan tidy up<CR>")
    editor:go_to("Edit the plan")
    editor:keys("e")
    editor:holds("field", "Drop the table")
    editor:keys("cwKeep<Esc>")
    editor:holds("field", "Keep the table")
    return editor
  end

  story("a plan is accepted as it is being edited", function(project)
    local editor = edit_plan(project)
    editor:go_to("Accept, and ask")
    editor:keys("y")
    editor:shows("Carried out.")
    expect.contains(project:last_request(), "Keep the table")
    editor:holds("field", "")
  end)

  story("an edit that comes too late goes to the input", function(project)
    local editor = edit_plan(project)
    editor:command("Tine stop")
    editor:idle()
    editor:keys("<CR>")
    editor:holds("input", "Keep the table")
  end)

  story("a rule of several lines keeps its line ends", function(project)
    local command = 'for name in a b\ndo touch "$(echo $name)"\ndone > "$PWD/log"'
    project:script({ step.bash(command), step.bash(command), step.say("Ran twice.") })
    local editor = project:open()
    editor:command("Tine ask go")
    editor:go_to("Always allow")
    editor:keys("a")
    editor:shows("a b\ndo", "field")
    editor:keys("<CR>")
    editor:shows("Ran twice.")
  end)
end
