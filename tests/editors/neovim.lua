-- Works the plugin as a person would, through the story that $STORY names. Any error ends Neovim with a failure.
local press = vim.api.nvim_input
local stories = {}

-- It yields rather than blocks, so that Neovim goes on reading keys.
local function await(what, has_happened)
  local deadline = os.time() + 90
  while not has_happened() do
    assert(os.time() < deadline, "this did not happen: " .. what)
    coroutine.yield()
  end
end

local function is_at(line, file)
  return function()
    return vim.fn.expand("%:.") == (file or "src/retry.rs") and vim.fn.line(".") == line
  end
end

local function is_typing()
  return vim.bo.filetype == "markdown" and vim.fn.mode() == "i"
end

local function says(words)
  return function()
    return vim.fn.execute("messages"):find(words, 1, true)
  end
end

local function shows(words)
  return function()
    return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false)):find(words, 1, true)
  end
end

local function asks_on(first, last)
  local marks = vim.api.nvim_buf_get_extmarks(0, -1, { first - 1, 0 }, { last - 1, -1 }, { details = true })
  return vim.inspect(marks):find("Where would you start")
end

--- Answers the next lists, each with the first row that has the next of these words.
local function will_choose(...)
  local wanted = { ... }
  vim.ui.select = function(rows, options, choose) -- luacheck: ignore 122
    local words = table.remove(wanted, 1)
    choose(vim.iter(rows):find(function(row)
      return words and options.format_item(row):find(words, 1, true)
    end))
  end
  return function()
    return #wanted == 0
  end
end

function stories.park()
  press("4G:Coda park<CR>")
  await("the draft opens for typing", is_typing)
  press("continue")
  await("the hint is on the typed line", function()
    return asks_on(vim.fn.line("."), vim.fn.line("."))
  end)
  press(" at src/retry.rs:6")
  await("the hint clears", function()
    return not asks_on(1, vim.fn.line("$"))
  end)
  press("<Esc>:Coda commit<CR>")
  await("the commit leads back", is_at(4))

  will_choose("continue at src/retry.rs:6  (fix/retry · here · ", "continue at")
  press(":enew<CR>:Coda parked<CR>")
  await("the list leads to the anchor", is_at(6))
  press("gg")
  await("the cursor moves away", is_at(1))
  press(":Coda resume retr nothing<CR>")
  await("every word of a name counts", says("no record has `retr nothing`"))
  press("<CR>:Coda resume<CR>")
  await("resuming leads to the anchor", is_at(6))
  assert(#vim.lsp.get_clients() == 1, "one server serves every buffer")
end

function stories.discard()
  press("4G9|:Coda park<CR>")
  await("the draft opens for typing", is_typing)
  press("never mind<Esc>:write | edit README.md | buffer #<CR>:Coda discard<CR>")
  await("the discard leads back", is_at(4))
  assert(vim.fn.col(".") == 9 and #vim.fn.getbufinfo({ buflisted = 1 }) == 2)
  press(":Coda park<CR>")
  await("a new draft opens", is_typing)
  assert(not shows("never mind")())
  press("nor this<Esc>")
  await("the words are typed", shows("nor this"))
  will_choose("Discard this draft")
  press("gra")
  await("the code action closes the draft too", is_at(4))
end

function stories.worktree()
  local is_answered = will_choose("side · in billing-side", "no such choice")
  press(":Coda resume<CR>")
  await("the way there is offered", is_answered)
  will_choose("side work", "Go to billing-side")
  press(":Coda resume<CR>")
  await("the directory changes", is_at(2, "src/side.rs"))
  assert(vim.fs.basename(vim.fn.getcwd()) == "billing-side")
  will_choose("side work")
  press(":Coda reopen<CR>")
  await("the thread is open again", says("Reopened"))
end

function stories.plan()
  press("Ounsaved<Esc>:edit PLAN.md<CR>G")
  await("the plan gets the question", function()
    return #vim.diagnostic.get(0) > 0
  end)
  will_choose("Park this next action")
  press("gra")
  await("the draft has the words", shows("## Next actiontidy up"))
  await("the draft opens", shows("## Context"))
  press(":Coda commit<CR>")
  await("the commit leads back", is_at(5, "PLAN.md"))
  assert(says("unsaved changes to src/retry.rs")())
end

function stories.modeline()
  press(":set modeline | Coda show retry<CR>")
  await("the record opens", shows("vim: set"))
  assert(vim.bo.textwidth ~= 13)
end

function stories.wrapup()
  press(":Coda wrapup<CR>")
  await("the ritual asks", shows("Esc stops"))
  press("<Esc>")
  await("the ritual stops", shows("Stopped"))
  press("echo still $((6 * 7))<CR>")
  await("a shell has taken over", shows("still 42"))
end

local steps = coroutine.create(stories[vim.env.STORY])

local function go_on()
  local is_well, failure = coroutine.resume(steps)
  if not is_well then
    io.stderr:write(failure, "\n", vim.fn.execute("messages"))
    vim.cmd("cquit")
  elseif coroutine.status(steps) == "dead" then
    vim.cmd("qall!")
  else
    vim.defer_fn(go_on, 10)
  end
end
go_on()
