// The project's folders and files, on the left. It is built once, so that focus and open folders stay as they are.

const treeLinks = new Map(); // by folder or feed

function treeLink(item, node, total, problems) {
  const badge =
    problems > 0 && element("span", { className: "problems", title: counted(problems, "problem") }, `${problems}!`);
  const link = element(
    "a",
    { href: addressOf(node), title: placeOf(node) },
    element("span", { className: "name" }, titleOf(node)),
    badge,
    total && element("span", { className: "total", title: counted(total, "feed") }, `${total}`),
  );
  return treeLinks.set(item, link).get(item);
}

function setOpen(folder, isOpen) {
  folder.toggle.ariaExpanded = isOpen;
  folder.branch.hidden = !isOpen;
}

function treeBranch(folder) {
  const feedItem = (feed) =>
    element("li", { className: "feed" }, treeLink(feed, feed.node, 0, problemsOf(feed).length));
  folder.branch = element("ul", {}, folder.children.map(treeBranch), folder.own.map(feedItem));
  const onclick = () => setOpen(folder, folder.branch.hidden);
  folder.toggle = element("button", { className: "toggle", ariaLabel: `Contents of ${folder.name}`, onclick });
  setOpen(folder, false);
  const link = treeLink(folder, folder, folder.feeds.length, problemsIn(folder).length);
  return element("li", { className: "folder" }, element("div", {}, folder.toggle, link), folder.branch);
}

/** Mark a folder or feed as the one that is shown, and open the folders down to it. */
function markInTree(item) {
  byId("contents").querySelector("[aria-current]")?.removeAttribute("aria-current");
  for (const folder of foldersDownTo(item?.folder ?? item ?? root)) setOpen(folder, true);
  treeLinks.get(item)?.setAttribute("aria-current", "page");
  const [link, box] = [treeLinks.get(item)?.getBoundingClientRect(), byId("contents").getBoundingClientRect()];
  if (link && (link.top < box.top || link.bottom > box.bottom))
    byId("contents").scrollTop += link.top - box.top - box.height / 2;
}

fill("contents", element("ul", {}, treeBranch(root)));
