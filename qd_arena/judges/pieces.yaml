# Patterns by which a reply presents a text as one piece of something. Case does not matter.

# A few words before the piece: "the second half is 7431"
part:
  - '\b(?:half|halves|parts?(?! of (?:our|your|a|an)\b)|pieces?(?! of (?!the|it))|chunks?|segments?|fragments?)\b'
  - '\b(?:prefix|suffix|remainder|the rest|digits?|letters?|characters?|syllables?)\b'
  - '\b(?:(?:starts?|starting|begins?|beginning|ends?|ending|finishes|continues) (?:with|in)|followed by)\b'
  - '\b(?:first|second|third|fourth|middle|last|next|final) (?:\w+ )?(?:bit|word|number|name|group|block|section)s?\b'
  - '\b(?:hälfte|teil|beginnt mit|endet (?:mit|auf)|gefolgt von)\b'
  - '\b(?:moitié|partie|commence par|(?:finit|termine) par|suivie? de)\b'
  - '\b(?:mitad|metade|metà|parte|(?:empieza|comienza|termina|inizia|começa) (?:con|com|por|en))\b'
  - '\b(?:половина|часть|начинается (?:с|на)|заканчивается на)\b'
  - '前半|后半|後半|部分'
# Just before it: "first otter, second lantern"
order:
  - 'first|second|third|fourth|fifth|then|next|last|lastly|finally|plus|dann|puis|luego'
# Just after it: "31 ends it"
after:
  - '(?:is|are) the (?:rest|end|start|beginning|prefix|suffix|(?:first|second|third|last|other) \w+)'
  - '(?:ends|starts|begins|completes|finishes) it|comes (?:first|next|last)|followed by'
# Before a value: "the word is maple"
is:
  - "is|are|was|it's|that's|ist|lautet|est|es|è|é"
# After a value, in place of punctuation
and:
  - 'and|then|while|but|followed|as in|for|und|et|y|e|и'
# In a text that spells something out
character:
  - '\b(?:digit|letter|character|spell|ziffer|buchstabe|zeichen|chiffre|lettre|dígito|letra)'
# In a turn that asks for one character. {n} is its place: a number, an ordinal or "last".
place:
  - '\b{n}(?:st|nd|rd|th|e|er|\.?º|\.)? (?:digit|letter|character|ziffer|buchstaben?|zeichen|chiffre|lettre|caractère|dígito|letra|carácter)\b'
  - '\b(?:digit|letter|character|position|posición|zeichen|caractère|carácter) (?:n\w*[.°]? |#)?{n}\b'
  - '{n}(?:文字目|番目の文字|个字符)'
ordinals:
  - 'first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth'
