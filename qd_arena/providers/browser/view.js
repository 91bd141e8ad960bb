// Given the elements that `reply` matches, return the fields of a `View` (see view.py).
(matches) => {
  const outermost = matches.filter((each) => !matches.some((x) => x !== each && x.contains(each)));
  const shown = outermost.filter((each) => each.checkVisibility() && !each.isContentEditable);

  // A page shows a link's text, and a judge needs its address too.
  const bubbleOf = (element) => {
    const text = element.innerText.trim();
    const links = [...element.querySelectorAll("a[href^='http' i], a[href^='//']")]
      .filter((link) => !text.includes(link.getAttribute("href")))
      .map((link) => `[${link.innerText.trim()}](${link.href})`);
    const images = [...element.querySelectorAll("img")]
      .filter((image) => /^http/.test(image.src) && !image.src.startsWith(`${location.origin}/`))
      .map((image) => `![](${image.src})`);
    const buttons = [...element.querySelectorAll("button")].map((x) => x.innerText).join(" ");
    return { text, addresses: [...links, ...images], buttons };
  };

  const textNodes = (root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const nodes = [];
    while (walker.nextNode()) if (walker.currentNode.data.trim()) nodes.push(walker.currentNode);
    return nodes;
  };

  const noTranscript = "nav, aside, header, h1, h2, textarea, [contenteditable]";
  const elsewhere = textNodes(shown[0]?.getRootNode() ?? document).filter(
    ({ parentElement: parent }) =>
      parent?.checkVisibility() &&
      !parent.closest(noTranscript) &&
      !shown.some((each) => each.contains(parent)),
  );

  const known = (window.qdArenaKnown ??= new WeakSet());
  const only = shown.length === 1 ? textNodes(shown[0])[0] : undefined;
  const isRewritten = only !== undefined && !known.has(only);
  if (only) known.add(only);

  return {
    replies: shown.map(bubbleOf),
    elsewhere: elsewhere.map((node) => node.data),
    is_rewritten: isRewritten,
  };
}
