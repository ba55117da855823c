-- The subcommands of :Coda.
local drafts = require("coda.drafts")
local server = require("coda.server")

local M = {}
local commands = {}

-- The ritual's last lines are commands to type, so the person's shell takes over from it.
local RITUAL_THEN_SHELL = 'trap : INT; git-wrapup; exec "${SHELL:-sh}"'

--- The current file, or the working directory where the buffer has none.
local function here()
  local file = vim.api.nvim_buf_get_name(0)
  return vim.bo.buftype == "" and file ~= "" and file or vim.fn.getcwd()
end

--- Where the next test run would be: the working directory. The open file may be another worktree's, and
--- counts only if it is in another repository.
local function place()
  local function repository(folder)
    local asked = { "git", "-C", folder, "rev-parse", "--path-format=absolute", "--git-common-dir" }
    return vim.system(asked):wait().stdout
  end
  local file, folder = here(), vim.fn.getcwd()
  local own = file == folder and "" or repository(vim.fs.dirname(file))
  return (own == "" or own == repository(folder)) and folder or file
end

local function describe(thread)
  return ("%s  (%s)"):format(thread.label, thread.details)
end

--- A subcommand that gives `act` the record that is named, or else one that is picked from `list`.
local function on_thread(list, prompt, act)
  return function(name)
    if name then
      return act(name, place())
    end
    server.execute(list, { place() }, function(threads)
      if #threads == 0 then
        return vim.notify(list == "coda.parked" and "Nothing is parked." or "Nothing was resumed.")
      end
      vim.ui.select(threads, { prompt = prompt, format_item = describe }, function(thread)
        return thread and act(thread.path, place())
      end)
    end)
  end
end

--- Offers the ways to a thread's work until the record is closed, or the person gives up.
local function resume(record, from, choice)
  server.execute("coda.resume", { record, from, choice or "ask" }, function(answer)
    if answer.choices then
      local function describe_choice(one)
        return ("%s: %s"):format(one.title, one.detail)
      end
      vim.ui.select(answer.choices, { prompt = answer.question, format_item = describe_choice }, function(one)
        return one and resume(record, from, one.choice)
      end)
    elseif answer.worktree then
      if not answer.here then
        vim.fn.chdir(answer.worktree)
      end
      vim.cmd("silent! checktime")
      resume(answer.record, answer.worktree)
    end
  end)
end

function commands.park()
  drafts.open("coda.park", { here(), vim.fn.line(".") })
end

function commands.commit()
  drafts.finish("coda.commit")
end

function commands.discard()
  drafts.finish("coda.discard")
end

commands.parked = on_thread("coda.parked", "Parked threads", function(record, from)
  drafts.open("coda.jump", { record, from })
end)

commands.show = on_thread("coda.parked", "Show the record of", function(record, from)
  drafts.open("coda.show", { record, from })
end)

commands.resume = on_thread("coda.parked", "Resume", resume)

commands.reopen = on_thread("coda.resumed", "Reopen", function(record, from)
  server.execute("coda.reopen", { record, from })
end)

function commands.wrapup()
  if vim.fn.executable("git-wrapup") == 0 then
    return vim.notify("cannot find git-wrapup: install it on PATH", vim.log.levels.ERROR)
  end
  local folder = vim.fs.root(here(), ".git")
  vim.cmd("botright new")
  vim.fn.jobstart({ "sh", "-c", RITUAL_THEN_SHELL }, { term = true, cwd = folder })
  vim.cmd.startinsert()
end

--- Runs the command of a code action or a lens.
function M.act(command)
  local name, arguments = command.command, command.arguments
  if name == "coda.resume" then
    resume(arguments[1], place(), arguments[3])
  elseif name == "coda.commit" or name == "coda.discard" then
    drafts.finish(name, arguments[2])
  else
    drafts.open(name, arguments)
  end
end

function M.names()
  local names = vim.tbl_keys(commands)
  table.sort(names)
  return names
end

--- Runs `:Coda NAME [RECORD]`. Alone, it lists the parked threads.
function M.run(words)
  local command = commands[words[1] or "parked"]
  if not command then
    local known = table.concat(M.names(), ", ")
    return vim.notify((":Coda has no %q; it has %s"):format(words[1], known), vim.log.levels.ERROR)
  end
  command(words[2] and table.concat(words, " ", 2))
end

return M
