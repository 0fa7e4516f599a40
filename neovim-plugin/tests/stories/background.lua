-- Work that goes on without a window.

local expect = require("expect")
local step = require("step")

local DEV_SERVER = "echo $$ > pid; exec sleep 600"

local function dev_server_pid(project)
  expect.eventually_contains(function()
    return project:read("pid") or ""
  end, "\n")
  return tonumber(project:read("pid"))
end

local function ends(pid)
  expect.eventually(function()
    return vim.uv.kill(pid, 0) == 0
  end, false)
end

return function(story)
  story("a turn and its dev server outlive a dropped link", function(project)
    project.env.TINE_RECONNECT_SECONDS = "60"
    project:allow("Bash")
    project:script({ step.bash(DEV_SERVER), step.say("Through the drop.", { gate = "back" }) })
    local editor = project:open()
    editor:command("Tine ask start the dev server")
    editor:go_to("→ Send to background")
    editor:keys("<CR>")
    editor:shows("(in the background)")
    local pid = dev_server_pid(project)

    vim.uv.kill(vim.fn.jobpid(editor.channel), "sighup")
    vim.fn.jobwait({ editor.channel }, expect.TIMEOUT_MS)
    editor.channel = nil
    expect.eventually(function()
      return #vim.fn.glob(project.root .. "/tine/windows/*", true, true)
    end, 1)
    editor = project:open()
    editor:command("Tine continue")
    editor:shows("Working…")
    project:release("back")
    editor:shows("Through the drop.")
    editor:shows("● Bash")
    expect.equal(vim.uv.kill(pid, 0), 0)

    editor:go_to("→ Stop")
    editor:keys("<CR>")
    editor:shows("■ Bash")
    ends(pid)
    editor:quit()
  end)

  story("quitting stops the work at once", function(project)
    project.env.TINE_RECONNECT_SECONDS = "600"
    project:allow("Bash")
    project:script({ step.bash(DEV_SERVER) })
    local editor = project:open()
    editor:command("Tine ask start the dev server")
    local pid = dev_server_pid(project)
    editor:quit()
    ends(pid)
  end)

  story("a session that waits in another process is announced, and is one step away", function(project)
    project:script({ step.bash("touch from-afar"), step.say("Done from afar.") })
    local editor = project:open()
    editor:command("Tine open")
    project:run({ vim.env.TINE_BIN, "--bg", "-n", "far-away", "make the file" })
    editor:notified("Tine waits for you in “far-away”")
    editor:wait([[require("tine").status()]], "Tine: 1 waiting")

    editor:go_to("→ far-away")
    editor:keys("<CR>")
    editor:go_to("Allow once")
    editor:keys("<CR>")
    editor:shows("Done from afar.")
    project:has("from-afar", "")
    expect.eventually(function()
      return project:run({ vim.env.TINE_BIN, "sessions", "running" })
    end, "")
  end)
end
